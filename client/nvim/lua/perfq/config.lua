-- The settings, with their defaults. See :help perfq-setup.
return {
  socket = false,
  daemon = false,
  delay = 150,
  min_share = 0.1,
  quickfix_size = 50,
  params = {},
}
