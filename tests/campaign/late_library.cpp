// Stands for the compiler that a driver loads only when a case needs it.
extern "C" const int fenceline_late_library = 1;
