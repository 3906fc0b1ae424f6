-- Only the command is defined here; the rest loads when it is first used.
if vim.g.loaded_perfq or vim.fn.has("nvim-0.7") == 0 then
  return
end
vim.g.loaded_perfq = true

vim.api.nvim_create_user_command("Perfq", function(given)
  require("perfq.command").run(given.args)
end, {
  nargs = "*",
  desc = "Show the cost of source lines, from perf recordings",
  complete = function(lead, line, column)
    return require("perfq.command").complete(lead, line:sub(1, column))
  end,
})
