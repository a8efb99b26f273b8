// GLSL under the Vulkan memory model. Locations are buffer device addresses in push constants.
#include <fmt/format.h>

#include "kernels/dialect.hpp"

namespace fenceline {
namespace {

// Vulkan has no system scope. Device is the widest, and promises the host nothing.
std::string_view glsl_scope(Scope scope) {
  if (scope == Scope::warp) return "gl_ScopeSubgroup";
  return scope == Scope::block ? "gl_ScopeWorkgroup" : "gl_ScopeDevice";
}

// Storage classes and semantics. Without availability and visibility a release or acquire would not cover plain data.
std::string semantics(bool acquire, bool release) {
  if (!acquire && !release) return "gl_StorageSemanticsNone, gl_SemanticsRelaxed";
  const char* order = "gl_SemanticsAcquireRelease | gl_SemanticsMakeAvailable | gl_SemanticsMakeVisible";
  if (!acquire) order = "gl_SemanticsRelease | gl_SemanticsMakeAvailable";
  if (!release) order = "gl_SemanticsAcquire | gl_SemanticsMakeVisible";
  return fmt::format("gl_StorageSemanticsBuffer, {}", order);
}

class GlslDialect final : public Dialect {
 public:
  explicit GlslDialect(ShaderClock clock) : realtime_(clock == ShaderClock::realtime) {}

  [[nodiscard]] std::string prologue(const Signature& signature) const override {
    bool wide = false;
    for (const Pointer& pointer : signature.pointers) wide |= pointer.wide;

    std::string text =
        "#version 460\n"
        "#pragma use_vulkan_memory_model\n"
        "#extension GL_KHR_memory_scope_semantics : require\n"
        "#extension GL_EXT_buffer_reference : require\n"
        "#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require\n";
    if (wide) text += "#extension GL_EXT_shader_atomic_int64 : require\n";
    if (signature.uses_clock) {
      text += realtime_ ? "#extension GL_EXT_shader_realtime_clock : require\n#define now clockRealtimeEXT\n"
                        : "#extension GL_ARB_shader_clock : require\n#define now clockARB\n";
    }
    text +=
        "#define u32 uint\n"
        "#define u64 uint64_t\n\n"
        "layout(local_size_x_id = 0) in;\n"
        "layout(buffer_reference, buffer_reference_align = 4) buffer Words { nonprivate u32 at[]; };\n";
    if (wide) text += "layout(buffer_reference, buffer_reference_align = 8) buffer Wide { nonprivate u64 at[]; };\n";
    text += fmt::format("layout(push_constant) uniform Arguments {{\n{}}} a;\n",
                        declare_members(signature, "Words", "Wide"));
    if (signature.uses_join) text += "shared u32 last_block;\n";
    return text + "\nvoid main() {\n  const u32 block = gl_WorkGroupID.x, thread = gl_LocalInvocationID.x;\n";
  }

  [[nodiscard]] std::string element(const Pointer& pointer, const std::string& index) const override {
    return fmt::format("a.{}.at[{}]", pointer.name, index);
  }

  [[nodiscard]] std::string wide_literal(std::uint64_t value) const override { return fmt::format("{}ul", value); }

  [[nodiscard]] std::string store(const Access& access, const std::string& value) const override {
    if (access.order == Order::plain) return fmt::format("{} = {};", target(access), value);
    return fmt::format("atomicStore({}, {}, {}, {});", target(access), value, glsl_scope(access.scope),
                       semantics(false, releases(access.order)));
  }

  [[nodiscard]] std::string load(const Access& access, const std::string& into) const override {
    if (access.order == Order::plain) return fmt::format("{} = {};", into, target(access));
    return fmt::format("{} = atomicLoad({}, {}, {});", into, target(access), glsl_scope(access.scope),
                       semantics(acquires(access.order), false));
  }

  [[nodiscard]] std::string rmw(const Access& access, RmwKind kind, const std::string& value,
                                const std::string& expected, const std::string& into) const override {
    const bool acquire = acquires(access.order);
    const std::string how = fmt::format("{}, {}", glsl_scope(access.scope), semantics(acquire, releases(access.order)));
    if (kind == RmwKind::cas) {
      return fmt::format("{} = atomicCompSwap({}, {}, {}, {}, {});", into, target(access), expected, value, how,
                         semantics(acquire, false));
    }
    return fmt::format("{} = {}({}, {}{}, {});", into, kind == RmwKind::exchange ? "atomicExchange" : "atomicAdd",
                       target(access), kind == RmwKind::sub ? "-" : "", value, how);
  }

  [[nodiscard]] std::string fence(Order order, Scope scope) const override {
    return fmt::format("memoryBarrier({}, {});", glsl_scope(scope), semantics(acquires(order), releases(order)));
  }

  [[nodiscard]] std::string block_barrier() const override {
    return fmt::format("controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsShared | {});",
                       semantics(true, true));
  }

 private:
  [[nodiscard]] std::string target(const Access& access) const {
    return element(access.pointer, std::to_string(access.index));
  }

  bool realtime_;
};

}  // namespace

const Dialect& glsl_dialect(ShaderClock clock) {
  static const GlslDialect realtime(ShaderClock::realtime);
  static const GlslDialect subgroup(ShaderClock::subgroup);
  return clock == ShaderClock::realtime ? realtime : subgroup;
}

}  // namespace fenceline
