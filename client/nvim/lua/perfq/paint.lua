-- Draws the rows of the method `lines` in a buffer.
local config = require("perfq.config")
local figures = require("perfq.figures")

local M = {}

local NAMESPACE = vim.api.nvim_create_namespace("perfq")
-- The shares, in percent, at which the levels of heat begin.
local LEVELS = { 1, 5, 20 }
-- Orange against blue, which colour-blind readers can tell apart. Each is for dark, then light.
local COLOURS = {
  PerfqHot = { "guifg=#ffaf5f ctermfg=215", "guifg=#872f00 ctermfg=88" },
  PerfqHot1 = { "guibg=#33261c ctermbg=235", "guibg=#fff3e0 ctermbg=230" },
  PerfqHot2 = { "guibg=#4d2c17 ctermbg=52", "guibg=#ffdfba ctermbg=223" },
  PerfqHot3 = { "guibg=#702c12 ctermbg=88", "guibg=#ffbf94 ctermbg=216" },
  PerfqFaster = { "guifg=#87d7ff ctermfg=117", "guifg=#004a87 ctermfg=24" },
  PerfqFaster1 = { "guibg=#1b2733 ctermbg=235", "guibg=#eaf4ff ctermbg=195" },
  PerfqFaster2 = { "guibg=#18344f ctermbg=17", "guibg=#cfe6ff ctermbg=189" },
  PerfqFaster3 = { "guibg=#14426e ctermbg=18", "guibg=#a8d1ff ctermbg=153" },
  PerfqDim = { "guifg=#949494 ctermfg=246", "guifg=#6c6c6c ctermfg=242" },
}

function M.define_colours()
  for group, both in pairs(COLOURS) do
    vim.cmd(("highlight default %s %s"):format(group, both[vim.o.background == "dark" and 1 or 2]))
  end
end

-- The row's cost, or the size of its change, as a share of the larger total.
local function weight(row, totals)
  local cell = row.sides[#row.sides]
  if #totals == 1 then
    return cell.children_share or cell.share
  end
  return math.abs(cell.change) * 100 / math.max(totals[1].period, totals[2].period, 1)
end

local function decoration(row, totals)
  local share, cell = weight(row, totals), row.sides[#row.sides]
  if share < config.min_share or share == 0 then
    return nil
  end
  local text = figures.cost(row.sides, totals[1].unit)
  local group = (cell.change or 0) < 0 and "PerfqFaster" or "PerfqHot"
  local level = #vim.tbl_filter(function(least)
    return share >= least
  end, LEVELS)
  if not row.line then
    text, level = "removed line: " .. text, 0
  elseif row.edited then
    text, group, level = text .. ", before your edit", "PerfqDim", 0
  end
  if cell.significant == false then
    group, level = "PerfqDim", 0
  end
  return {
    virt_text = { { "  " .. text, group } },
    hl_mode = "combine",
    line_hl_group = level > 0 and group .. level or nil,
  }
end

function M.clear(buffer)
  vim.api.nvim_buf_clear_namespace(buffer, NAMESPACE, 0, -1)
end

function M.draw(buffer, rows, totals)
  local count = vim.api.nvim_buf_line_count(buffer)
  M.clear(buffer)
  for _, row in ipairs(rows) do
    -- What the new version removed is part of the change; what the user deleted has no place.
    local line = row.line or row.status == "removed" and row.near
    local mark = line and line >= 1 and line <= count and decoration(row, totals)
    if mark then
      vim.api.nvim_buf_set_extmark(buffer, NAMESPACE, line - 1, 0, mark)
    end
  end
end

return M
