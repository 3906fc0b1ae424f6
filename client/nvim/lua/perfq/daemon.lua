-- Reaches the daemon, and starts it if none answers.
local config = require("perfq.config")
local path = require("perfq.path")
local socket = require("perfq.socket")
local uv = vim.uv or vim.loop

local M = {}

local START_MS, RETRY_MS = 15000, 50

local function candidates()
  local here = uv.fs_realpath(debug.getinfo(1, "S").source:sub(2)) or ""
  local prefix = here:match("^(.*)/share/nvim/site/pack/")
  local checkout = here:match("^(.*)/client/nvim/lua/")
  local client = uv.fs_realpath(vim.fn.exepath("perfq"))
  return {
    prefix and prefix .. "/bin/perfqd" or "",
    client and path.folder(client) .. "/perfqd" or "",
    "perfqd",
    checkout and checkout .. "/build/perfqd" or "",
  }
end

-- Returns the daemon's path, or nil and why not.
function M.program()
  for _, program in ipairs(config.daemon and { config.daemon } or candidates()) do
    if vim.fn.executable(program) == 1 then
      return vim.fn.exepath(program)
    end
  end
  return nil, ("cannot find %s; install it, or name it with setup({ daemon = PATH })"):format(
    config.daemon or "perfqd"
  )
end

-- `perfqd --detach` ends once a daemon listens, whether the new one or a rival.
local function start(place, done)
  local program, problem = M.program()
  if not program then
    return done(problem)
  end
  local said = ""
  local started, job = pcall(vim.fn.jobstart, { program, "--socket", place.path, "--detach" }, {
    stdin = "null",
    stderr_buffered = true,
    on_stderr = function(_, lines)
      said = vim.trim(table.concat(lines, " "))
    end,
    on_exit = function(_, status)
      said = said ~= "" and said or ("%s ended with status %d"):format(program, status)
      done(status ~= 0 and "cannot start the daemon: " .. said or nil)
    end,
  })
  if not started or job <= 0 then
    done("cannot run " .. program)
  end
end

-- Calls done(pipe), or done(nil, place) if nobody listens, or done(nil, nil, problem).
function M.try(done)
  local place, problem = socket.locate()
  if not place or not place.exists then
    return done(nil, place, problem)
  end
  local pipe = uv.new_pipe(false)
  pipe:connect(place.path, vim.schedule_wrap(function(failure)
    if not failure then
      return done(pipe)
    end
    pipe:close()
    if failure == "ENOENT" or failure == "ECONNREFUSED" or failure == "EAGAIN" then
      return done(nil, place)
    end
    done(nil, nil, ("cannot connect to %s: %s"):format(place.path, failure))
  end))
end

-- Calls done(pipe), or done(nil, problem).
function M.connect(done)
  local deadline, pause = uv.now() + START_MS, 0
  local function attempt()
    M.try(function(pipe, place, problem)
      if not place then
        return done(pipe, problem)
      elseif pause > 0 and uv.now() > deadline then
        return done(nil, ("no daemon answers on %s; end the process that holds %s.lock"):format(
          place.path, place.path
        ))
      end
      start(place, function(failure)
        if failure then
          return done(nil, failure)
        end
        vim.defer_fn(attempt, pause)
        pause = pause + RETRY_MS
      end)
    end)
  end
  attempt()
end

return M
