fenceline_test(edits PARALLEL SOURCES barriers_test.cpp copies_test.cpp kernel_controls_test.cpp relax_test.cpp
               LINKS fenceline_matrix)
