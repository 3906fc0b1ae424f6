-- :checkhealth perfq. It starts no daemon.
local daemon = require("perfq.daemon")
local messages = require("perfq.messages")
local session = require("perfq.session")

local M = {}

local PROTOCOL = 1
local WAIT_MS = 5000

local function report(kind, text)
  local health = vim.health or require("health")
  local say = health[kind] or health["report_" .. kind]
  say(text)
end

local function greet(pipe, done)
  local reply = ""
  pipe:write('{"jsonrpc":"2.0","id":1,"method":"hello"}\n')
  pipe:read_start(function(_, chunk)
    reply = reply .. (chunk or "\n")
    if reply:find("\n") then
      local readable, message = pcall(vim.json.decode, reply)
      done(readable and type(message) == "table" and message.result or {})
    end
  end)
end

local function check_greeting(hello)
  if not hello then
    report("error", "the daemon does not answer")
  elseif hello.protocol ~= PROTOCOL or not vim.tbl_contains(hello.methods, "lines") then
    report("error", "the running daemon does not suit this plugin; end it with `perfq stop`")
  else
    report("ok", ("perfqd %s answers (pid %d)"):format(hello.version, hello.pid))
  end
end

local function check_socket()
  local found = {}
  daemon.try(function(pipe, place, problem)
    found = { pipe = pipe, place = place, problem = problem }
    return pipe and greet(pipe, function(hello)
      found.hello = hello
    end)
  end)
  vim.wait(WAIT_MS, function()
    return (found.hello or found.place or found.problem) ~= nil
  end, 10)
  if found.pipe then
    found.pipe:close()
  end
  if found.problem then
    report("error", found.problem)
  elseif found.place then
    report("ok", ("no daemon listens on %s yet; :Perfq starts one"):format(found.place.path))
  else
    check_greeting(found.hello)
  end
end

function M.check()
  report("start", "perfq")
  if vim.fn.has("nvim-0.7") == 0 then
    return report("error", "perfq needs Neovim 0.7 or later")
  end
  local program, problem = daemon.program()
  report(program and "ok" or "error", program and "the daemon is " .. program or problem)
  check_socket()
  if vim.fn.executable("perf") == 0 then
    report("warn", "perf is not on PATH; it makes the recordings")
  end
  if session.totals() then
    report("info", "showing " .. session.summary())
  end
  for _, message in ipairs(messages.all()) do
    report("warn", message)
  end
end

return M
