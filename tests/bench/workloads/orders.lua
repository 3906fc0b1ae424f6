-- Usage: lua orders.lua CPU_SECONDS. Every round does the same mix of table, string and call work.
local Account = {}
Account.__index = Account

function Account:add(order)
  self.total = self.total + order.amount * order.price
  self.codes[#self.codes + 1] = order.code
end

local function write_orders(count)
  local lines = {}
  for n = 1, count do
    lines[n] = string.format("c%d;P%05d;%d;%.2f", n * 7907 % 500, n * n % 800, 1 + n % 9,
      0.5 + n * 37 % 900 / 7)
  end
  return table.concat(lines, "\n")
end

local function read_orders(text)
  return coroutine.wrap(function()
    for name, code, amount, price in text:gmatch("(%w+);(%w+);(%d+);([%d.]+)") do
      coroutine.yield({ name = name, code = code, amount = tonumber(amount),
        price = tonumber(price) })
    end
  end)
end

local function make_tree(depth)
  return depth == 0 and {} or { make_tree(depth - 1), make_tree(depth - 1) }
end

local function count_nodes(tree)
  return tree[1] and 1 + count_nodes(tree[1]) + count_nodes(tree[2]) or 1
end

local function run_round()
  local by_name, ranked, size = {}, {}, 0
  for order in read_orders(write_orders(10000)) do
    if not by_name[order.name] then
      by_name[order.name] = setmetatable({ total = 0, codes = {} }, Account)
      table.insert(ranked, by_name[order.name])
    end
    by_name[order.name]:add(order)
  end
  table.sort(ranked, function(a, b) return a.total > b.total end)
  for _, account in ipairs(ranked) do
    table.sort(account.codes)
    size = size + #table.concat(account.codes, ","):gsub("P0+", string.lower)
  end
  return size + count_nodes(make_tree(14))
end

repeat
  assert(run_round() > 0)
until os.clock() >= tonumber(arg[1])
