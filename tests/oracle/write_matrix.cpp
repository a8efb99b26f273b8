#include <fstream>

#include "tests/oracle/matrix.hpp"

int main() {
  const std::string page = fenceline::matrix_page();
  return (std::ofstream(fenceline::matrix_page_path) << page << std::flush) ? 0 : 1;
}
