# Reports to be merged run to gigabytes, which nlohmann/json would take minutes to read.
find_package(simdjson REQUIRED)

fenceline_library(reports
  SOURCES
    clean_rule.cpp
    cost.cpp
    cost_table.cpp
    evidence.cpp
    explanation.cpp
    findings.cpp
    histogram_view.cpp
    lifecycle/records.cpp
    lifecycle/wording.cpp
    progress_view.cpp
    reading/entries.cpp
    reading/json_text.cpp
    reading/report_text.cpp
    reading/syntax_error.cpp
    report.cpp
    report_file.cpp
    report_json.cpp
    report_reader.cpp
    rerun_command.cpp
    summary.cpp
    text.cpp
    totals.cpp
  LINKS fenceline_litmus fenceline_platform)
target_link_libraries(fenceline_reports PRIVATE simdjson::simdjson)

find_package(ZLIB REQUIRED)

# Each module comes after those whose constants it needs.
set(page_modules dom.js format.js data.js edges.js diagram.js targets.js evidence.js lifecycle.js detail.js
                 findings.js matrix.js plots.js main.js)
set(page_sheets page.css views.css detail.css)
set(page_files ${page_modules} ${page_sheets} page.html embed.cmake)
list(TRANSFORM page_files PREPEND page/)
add_custom_command(
  OUTPUT page_files.cpp
  COMMAND "${CMAKE_COMMAND}" "-DMODULES=${page_modules}" "-DSHEETS=${page_sheets}" -DOUTPUT=page_files.cpp
          -P "${CMAKE_CURRENT_SOURCE_DIR}/page/embed.cmake"
  DEPENDS ${page_files}
  COMMENT "Embedding the page"
  VERBATIM)

fenceline_library(views
  SOURCES
    compare/change.cpp
    compare/comparison.cpp
    compare/comparison_text.cpp
    compare/coverage.cpp
    compare/fault_change.cpp
    compare/matcher.cpp
    merge/columns.cpp
    merge/digest.cpp
    merge/entry_store.cpp
    merge/matrix.cpp
    views/cell_text.cpp
    views/csv.cpp
    views/html.cpp
    views/json.cpp
    views/junit.cpp
    views/markdown.cpp
    views/rerun.cpp
    views/terminal.cpp
    "${CMAKE_CURRENT_BINARY_DIR}/page_files.cpp"
  LINKS fenceline_reports Threads::Threads ZLIB::ZLIB)
# A merge's time goes into reading, which is in fenceline_reports; these compile faster so.
target_compile_options(fenceline_views PRIVATE -O1)
