#include "local/codegen/code.hpp"

#include <fmt/format.h>

#include "core/element.hpp"

namespace weft::codegen {

Code::Code(Element precision, Index largest_narrow_index)
    : precision_(precision), largest_narrow_index_(largest_narrow_index) {}

int Code::define(std::string_view type, const std::string& expression) {
  std::string key = std::string(type) + expression;
  for (const auto& known : scopes_) {
    if (const auto found = known.find(key); found != known.end()) return found->second;
  }
  const int variable = define_afresh(type, expression);
  scopes_.back().emplace(std::move(key), variable);
  return variable;
}

int Code::define_afresh(std::string_view type, const std::string& expression) {
  const int variable = reserve();
  statement(fmt::format("{} {} = {};", type, name(variable), expression));
  return variable;
}

std::string Code::name(int variable) { return fmt::format("v{}", variable); }

void Code::statement(const std::string& text) {
  text_.append(2 * scopes_.size(), ' ').append(text).push_back('\n');
}

void Code::scope(const std::string& header, const std::function<void()>& body) {
  statement(header + " {");
  scopes_.emplace_back();
  body();
  scopes_.pop_back();
  statement("}");
}

std::string Code::function(std::string_view type, const std::string& text) {
  std::string name = fmt::format("{}_function_{:016x}", type, std::hash<std::string>()(text));
  include(fmt::format("#ifndef {0}\n#define {0} {0}\nFUNCTION {1} {0}{2}#endif\n", name, type, text));
  return name;
}

void Code::include(const std::string& text) {
  if (functions_.find(text) == std::string::npos) functions_ += text;
}

std::string_view Code::real_type() const { return is_double(precision_) ? "double" : "float"; }

std::string_view Code::complex_type() const { return is_double(precision_) ? "double2" : "float2"; }

}  // namespace weft::codegen
