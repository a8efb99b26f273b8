# Each source folder is one library, and says which other folders it may include. Since it can name only folders that
# are already declared, there is no cycle; and the build fails on an #include that goes anywhere else.

# fenceline_folder(FOLDER [OPTIMISED] [NAME name] USES folder... LINKS library... SOURCES file... EXCLUDE file...)
# makes a library of the folder's .cpp files, by default fenceline_FOLDER with "_" for "/".
#
# OPTIMISED is for code that runs within a case or over gigabytes. The rest gets -O1, which compiles a third faster.
function(fenceline_folder folder)
  cmake_parse_arguments(ARG "OPTIMISED" "NAME" "USES;LINKS;SOURCES;EXCLUDE" ${ARGN})
  string(REPLACE "/" "_" name "${folder}")
  if(ARG_NAME)
    set(name ${ARG_NAME})
  endif()

  file(GLOB sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${folder}/*.cpp")
  foreach(file IN LISTS ARG_EXCLUDE)
    list(REMOVE_ITEM sources "${PROJECT_SOURCE_DIR}/${folder}/${file}")
  endforeach()
  fenceline_uses(${folder} links ${ARG_USES})
  set_property(GLOBAL PROPERTY FENCELINE_TARGET_OF_${folder} fenceline_${name})
  if(NOT sources)
    add_library(fenceline_${name} INTERFACE)
    target_link_libraries(fenceline_${name} INTERFACE ${links} ${ARG_LINKS})
    return()
  endif()
  fenceline_library(${name} SOURCES ${sources} ${ARG_SOURCES} LINKS ${links} ${ARG_LINKS})
  if(NOT ARG_OPTIMISED)
    target_compile_options(fenceline_${name} PRIVATE -O1)
  endif()
endfunction()

# fenceline_uses(FOLDER RESULT USED...) lets FOLDER include the used folders and all that they may include, and returns
# their libraries.
function(fenceline_uses folder result)
  set(libraries "")
  set_property(GLOBAL APPEND PROPERTY FENCELINE_FOLDERS ${folder})
  set_property(GLOBAL APPEND PROPERTY FENCELINE_MAY_INCLUDE_${folder} ${folder})
  foreach(used IN LISTS ARGN)
    get_property(library GLOBAL PROPERTY FENCELINE_TARGET_OF_${used})
    if(NOT library)
      message(FATAL_ERROR "${folder} uses ${used}, which must be declared before it")
    endif()
    list(APPEND libraries ${library})
    get_property(below GLOBAL PROPERTY FENCELINE_MAY_INCLUDE_${used})
    set_property(GLOBAL APPEND PROPERTY FENCELINE_MAY_INCLUDE_${folder} ${below})
  endforeach()
  set(${result} ${libraries} PARENT_SCOPE)
endfunction()

# fenceline_objects_below(FOLDER RESULT) lists the object files of all the folders that FOLDER may include, in the order
# in which they were declared.
function(fenceline_objects_below folder result)
  get_property(declared GLOBAL PROPERTY FENCELINE_FOLDERS)
  get_property(below GLOBAL PROPERTY FENCELINE_MAY_INCLUDE_${folder})
  set(objects "")
  foreach(each IN LISTS declared)
    get_property(library GLOBAL PROPERTY FENCELINE_TARGET_OF_${each})
    if(library AND each IN_LIST below)
      # A folder that has only headers has no object files.
      list(APPEND objects "$<$<STREQUAL:$<TARGET_PROPERTY:${library},TYPE>,STATIC_LIBRARY>:$<TARGET_OBJECTS:${library}>>")
    endif()
  endforeach()
  set(${result} ${objects} PARENT_SCOPE)
endfunction()

# fenceline_may_include(FOLDER OTHER...) allows includes without linking. It is for files that FOLDER's library leaves out,
# such as a program's main file, or one that is built only where some SDK is installed.
function(fenceline_may_include folder)
  set_property(GLOBAL APPEND PROPERTY FENCELINE_MAY_INCLUDE_${folder} ${ARGN})
endfunction()

# Adds cmake/check_includes.cmake to the build, for the folders that have been declared.
function(fenceline_check_includes)
  get_property(folders GLOBAL PROPERTY FENCELINE_FOLDERS)
  list(REMOVE_DUPLICATES folders)
  set(layout "set(folders ${folders})\nset(apis ${FENCELINE_APIS})\n")
  set(patterns "")
  foreach(folder IN LISTS folders)
    get_property(allowed GLOBAL PROPERTY FENCELINE_MAY_INCLUDE_${folder})
    list(REMOVE_DUPLICATES allowed)
    string(APPEND layout "set(may_include_${folder} ${allowed})\n")
    list(APPEND patterns "${PROJECT_SOURCE_DIR}/${folder}/*.[ch]pp")
  endforeach()
  file(CONFIGURE OUTPUT layout.cmake CONTENT "${layout}" @ONLY)
  file(GLOB files CONFIGURE_DEPENDS ${patterns})
  set(script "${PROJECT_SOURCE_DIR}/cmake/check_includes.cmake")
  add_custom_command(OUTPUT includes.checked
    COMMAND "${CMAKE_COMMAND}" "-DROOT=${PROJECT_SOURCE_DIR}" "-DLAYOUT=${PROJECT_BINARY_DIR}/layout.cmake" -P "${script}"
    COMMAND "${CMAKE_COMMAND}" -E touch includes.checked
    DEPENDS ${files} "${script}" "${PROJECT_BINARY_DIR}/layout.cmake" COMMENT "Checking what each folder includes" VERBATIM)
  add_custom_target(check_includes ALL DEPENDS includes.checked)
  add_dependencies(programs check_includes)
endfunction()
