-- JSON-RPC over one connection, which is made when a request needs it. Nothing here waits.
local daemon = require("perfq.daemon")

local M = {}

-- For the owner to replace.
M.on_notification = function() end
M.on_open = function() end
M.on_close = function() end

-- A request that ends the daemon each time must not be sent for ever.
local MOST_SENDS = 3

local pipe, connecting
local pending, last_id = {}, 0

local function write(message)
  message.jsonrpc = "2.0"
  -- A failed write shows as the end of the stream, too.
  pipe:write({ vim.json.encode(message), "\n" }, function() end)
end

local function send(request)
  request.sends = request.sends + 1
  write({ id = request.id, method = request.method, params = request.params })
end

local function finish(request, failure, result)
  if pending[request.id] then
    pending[request.id] = nil
    request.done(failure, result)
  end
end

local function in_order()
  local requests = vim.tbl_values(pending)
  table.sort(requests, function(a, b)
    return a.id < b.id
  end)
  return requests
end

local function fail_all(problem, sends)
  for _, request in ipairs(in_order()) do
    if request.sends >= sends then
      finish(request, { kind = "no-daemon", message = problem })
    end
  end
end

local connect

local function hang_up()
  pipe:close()
  pipe = nil
end

local function lose(problem)
  hang_up()
  M.on_close()
  fail_all(problem, MOST_SENDS)
  connect()
end

local function receive(line)
  local readable, message = pcall(vim.json.decode, line, { luanil = { object = true } })
  if not readable or type(message) ~= "table" then
    return lose("what answers on the socket is not perfqd")
  elseif message.method then
    return M.on_notification(message.method, message.params)
  end
  local failure = message.error
    and { kind = (message.error.data or {}).kind, message = message.error.message }
  if failure and (failure.kind == "shutting-down" or not message.id) then
    lose(failure.message)
  elseif pending[message.id] then
    finish(pending[message.id], failure, message.result)
  end
end

local function reader(own)
  local parts = {}
  return vim.schedule_wrap(function(_, chunk)
    if not chunk then
      return pipe == own and lose("the daemon went away; its log is beside the socket")
    end
    for part, ending in chunk:gmatch("([^\n]*)(\n?)") do
      parts[#parts + 1] = part
      if ending ~= "" and pipe == own then
        local line = table.concat(parts)
        parts = {}
        receive(line)
      end
    end
  end)
end

function connect()
  if pipe or connecting or not next(pending) then
    return
  end
  connecting = true
  -- Scheduled, so that `done` never runs before its request has been returned.
  daemon.connect(vim.schedule_wrap(function(opened, problem)
    connecting = false
    if not opened then
      return fail_all(problem, 0)
    elseif not next(pending) then
      return opened:close()
    end
    pipe = opened
    pipe:read_start(reader(pipe))
    vim.tbl_map(send, in_order())
    M.on_open()
  end))
end

-- Calls done({kind, message}) or done(nil, result) later. Returns a function that cancels the
-- request, after which `done` is not called.
function M.request(method, params, done)
  last_id = last_id + 1
  local request = { id = last_id, method = method, params = params, done = done, sends = 0 }
  pending[request.id] = request
  if pipe then
    send(request)
  end
  connect()
  return function()
    if pending[request.id] and pipe then
      write({ method = "cancel", params = { id = request.id } })
    end
    pending[request.id] = nil
  end
end

-- Drops every request and subscription, and lets the daemon go idle.
function M.close()
  pending = {}
  if pipe then
    hang_up()
  end
end

return M
