// The only file that includes valijson, which is slow to compile.
#include "tests/support/schema.hpp"

#include <nlohmann/json.hpp>
#include <valijson/adapters/nlohmann_json_adapter.hpp>
#include <valijson/schema.hpp>
#include <valijson/schema_parser.hpp>
#include <valijson/validator.hpp>

#include <fstream>
#include <stdexcept>

namespace fenceline {

std::vector<std::string> schema_errors(const std::filesystem::path& schema_file, std::string_view json_text) {
  using Adapter = valijson::adapters::NlohmannJsonAdapter;
  std::ifstream stream(schema_file);
  if (!stream) throw std::runtime_error("cannot read " + schema_file.string());
  const auto schema_json = nlohmann::json::parse(stream);
  valijson::Schema schema;
  valijson::SchemaParser(valijson::SchemaParser::kDraft7).populateSchema(Adapter(schema_json), schema);

  const auto document = nlohmann::json::parse(json_text);
  valijson::ValidationResults results;
  if (valijson::Validator().validate(schema, Adapter(document), &results)) return {};

  std::vector<std::string> errors;
  for (const valijson::ValidationResults::Error& error : results) {
    std::string path;
    for (const std::string& part : error.context) path += part;
    errors.push_back(path + ": " + error.description);
  }
  if (errors.empty()) errors.emplace_back("the document does not match the schema");
  return errors;
}

}  // namespace fenceline
