-- Tells the user each thing once, on one line, so that no message waits for a key.
local figures = require("perfq.figures")

local M = {}

local MOST_KEPT = 200
local MORE = " (:Perfq messages)"

local kept, warned, last_error = {}, {}, nil

local function notify(text, level, has_more)
  local room = vim.v.echospace - 1
  text = "perfq: " .. text
  if has_more or vim.fn.strdisplaywidth(text) > room then
    local ending = level == vim.log.levels.INFO and "" or MORE
    text = figures.cut(text, room - #ending) .. ending
  end
  -- Else the messages of one moment pile up.
  vim.cmd("redraw")
  vim.notify(text, level)
end

local function keep(text)
  if not vim.tbl_contains(kept, text) then
    kept[#kept + 1] = text
  end
  if #kept > MOST_KEPT then
    table.remove(kept, 1)
  end
end

function M.info(text)
  notify(figures.plain(text), vim.log.levels.INFO)
end

function M.error(text)
  text = figures.plain(text)
  keep("error: " .. text)
  if text ~= last_error then
    last_error = text
    -- At the level ERROR, Neovim would abort the mapping or command that led here.
    notify(text, vim.log.levels.WARN)
  end
end

function M.warn(warnings)
  local fresh = {}
  for _, warning in ipairs(warnings) do
    local text = figures.plain(warning.message)
    -- A warning that comes again with other figures is no news.
    local gist = text:gsub("%d[%d.,]*", "0")
    keep("warning: " .. text)
    if not warned[gist] then
      warned[gist] = true
      fresh[#fresh + 1] = text
    end
  end
  if #fresh > 0 then
    notify(fresh[1], vim.log.levels.WARN, #fresh > 1)
  end
end

-- The user has asked for something, and so should hear even an error that is not new.
function M.listen()
  last_error = nil
end

function M.clear()
  kept, warned, last_error = {}, {}, nil
end

function M.all()
  return kept
end

function M.show()
  if #kept == 0 then
    return M.info("no warnings or errors")
  end
  vim.api.nvim_echo({ { table.concat(kept, "\n") } }, false, {})
end

return M
