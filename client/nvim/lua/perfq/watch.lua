-- Says when there is a new, finished recording, even across a restart of the daemon.
local messages = require("perfq.messages")
local rpc = require("perfq.rpc")
local uv = vim.uv or vim.loop

local M = {}

local POLL_MS = 500

local watched -- {params, changed, asking, lost, missed, cancel}
local polls = {}

local function stop_polling()
  for _, poll in ipairs(polls) do
    poll:close()
  end
  polls = {}
end

-- `perf record` first renames perf.data to perf.data.old: that is not yet the time to look.
local function announce_if_finished()
  local files = watched.params.files
  local params = vim.tbl_extend("force", watched.params, { files = { files[#files] } })
  watched.cancel()
  watched.cancel = rpc.request("info", params, function(_, result)
    if result and result.complete then
      watched.changed()
    end
  end)
end

local function subscribe(done)
  watched.lost, watched.asking = false, true
  rpc.request("watch", watched.params, function(failure)
    watched.asking = false
    watched.lost = failure and failure.kind == "no-daemon"
    if failure and not watched.lost then
      messages.warn({ { message = "new recordings need :Perfq refresh: " .. failure.message } })
    elseif not failure then
      stop_polling()
    end
    done(failure)
  end)
end

local function resume()
  if not watched or not watched.lost or watched.asking then
    return
  end
  subscribe(function(failure)
    if watched.missed and not failure then
      watched.missed = false
      announce_if_finished()
    end
  end)
end

-- A daemon that the user has stopped stays so until there is something to ask it.
local function poll_files()
  watched.lost = true
  if #polls > 0 then
    return
  end
  for i, file in ipairs(watched.params.files) do
    polls[i] = uv.new_fs_poll()
    polls[i]:start(file, POLL_MS, vim.schedule_wrap(function(absent)
      if watched and not absent then
        watched.missed = true
        resume()
      end
    end))
  end
end

function M.stop()
  stop_polling()
  watched = nil
  rpc.close()
end

-- `params` are those of the method `watch`. Calls `ready` once the watch is in force or failed.
function M.start(params, ready, changed)
  M.stop()
  watched = { params = params, changed = changed, cancel = function() end }
  rpc.on_open, rpc.on_close = resume, poll_files
  rpc.on_notification = function(method)
    if method == "changed" then
      announce_if_finished()
    end
  end
  subscribe(ready)
end

return M
