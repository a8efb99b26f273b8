// Which ops there are where, and which keys, orders and scopes each takes. The reader and the writer both go by this.
#pragma once

#include <string_view>
#include <vector>

#include "litmus/case.hpp"

namespace fenceline {

inline constexpr std::string_view test_schema = "fenceline.test/1";

// Whose step a step is.
enum class Owner { queue, batch, kernel, thread, host, callback };

Owner owner_of(AgentKind agent);
Owner owner_of(Op container);  // a kernel, batch or callback
std::string_view owner_name(Owner owner);

const std::vector<Op>& ops_of(Owner owner);
const std::vector<std::string_view>& keys_of(Op op, Owner owner);
std::vector<Order> orders_of(Op op);
std::vector<Scope> scopes_of(Op op);

// "to", "at", or empty if the op has no location.
std::string_view location_key(Op op);
std::string_view scope_key(Op op);
Order default_order(Op op);

}  // namespace fenceline
