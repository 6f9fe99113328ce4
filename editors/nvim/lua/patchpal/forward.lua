-- Passes the server's requests to Neovim's other language servers.
local api = vim.api
local disk = require('patchpal.disk')
local M = {}

-- A buffer that was loaded for a request is unloaded so many milliseconds after the last one.
-- Neovim does not reload hidden buffers, so it would keep old text in front of the user's servers.
local KEEP_LOADED = 60000
-- How often a request looks whether its server is still there, in milliseconds.
local WATCH_INTERVAL = 200

---@type table<integer, true>
local borrowed = {}
local release_timer = assert(vim.uv.new_timer())

---@param buf integer
---@return boolean # whether the buffer was loaded only for a request
function M.is_borrowed(buf)
  return borrowed[buf] == true
end

---Unloads the borrowed buffers that neither the user nor an edit has taken over.
function M.release()
  for buf in pairs(borrowed) do
    borrowed[buf] = nil
    if api.nvim_buf_is_loaded(buf) and not vim.bo[buf].buflisted and not vim.bo[buf].modified and #vim.fn.win_findbuf(buf) == 0 then
      pcall(api.nvim_buf_delete, buf, { unload = true })
    end
  end
end

---@param project patchpal.Project
---@param uri string
---@return integer? buf
local function load(project, uri)
  local buf = project:buffer(uri)
  if buf and api.nvim_buf_is_loaded(buf) then
    disk.refresh(buf)
  elseif buf and vim.uv.fs_stat(api.nvim_buf_get_name(buf)) then
    local listed = vim.bo[buf].buflisted
    disk.load(buf)
    vim.bo[buf].buflisted, borrowed[buf] = listed, true
    require('patchpal.project').adopt(buf)
  end
  return buf
end

---@param client vim.lsp.Client
---@param buf integer
---@param methods string[]
local function describe(client, buf, methods)
  local ready = client.initialized
  return {
    id = client.id,
    name = client.name,
    encoding = client.offset_encoding,
    busy = not ready or next(client.progress.pending) ~= nil,
    methods = vim.tbl_filter(function(method)
      return ready and client:supports_method(method, buf)
    end, methods),
    commands = ready and vim.tbl_get(client.server_capabilities, 'executeCommandProvider', 'commands') or nil,
  }
end

---Answers patchpal/servers.
---@param project patchpal.Project
---@param params { uris: string[], methods: string[] }
function M.servers(project, params)
  local by_file = {}
  for i, uri in ipairs(params.uris) do
    local buf = load(project, uri)
    by_file[i] = {}
    for _, client in ipairs(buf and vim.lsp.get_clients({ bufnr = buf, _uninitialized = true }) or {}) do
      if client.name ~= 'patchpal' and not client:is_stopped() then
        table.insert(by_file[i], describe(client, buf, params.methods))
      end
    end
  end
  release_timer:start(KEEP_LOADED, 0, vim.schedule_wrap(M.release))
  project:flush()
  return by_file
end

---Answers patchpal/forward. Neovim runs each request's handler in a coroutine, so this can wait without blocking.
---@param project patchpal.Project
---@param params { server: integer, method: string, params: table }
---@return any result
---@return lsp.ResponseError? failure
function M.request(project, params)
  local client, thread, watch = vim.lsp.get_client_by_id(params.server), coroutine.running(), assert(vim.uv.new_timer())
  local stopped = { code = vim.lsp.protocol.ErrorCodes.InternalError, message = 'the server has stopped' }
  local finish = vim.schedule_wrap(function(failure, result)
    if not watch:is_closing() then
      watch:close()
      project:flush()
      coroutine.resume(thread, failure, result)
    end
  end)
  -- With no buffer given, Neovim first sends the pending changes of all buffers.
  if not client or not client:request(params.method, params.params, finish) then
    watch:close()
    return nil, stopped
  end
  -- Neovim never calls back for a server that has crashed.
  watch:start(WATCH_INTERVAL, WATCH_INTERVAL, function()
    if client.rpc.is_closing() then
      finish(stopped)
    end
  end)
  local failure, result = coroutine.yield()
  if failure then -- Neovim refuses to send a code that it does not know
    local unknown = failure.code == vim.lsp.protocol.ErrorCodes.MethodNotFound
    return nil, { code = unknown and failure.code or stopped.code, message = tostring(failure.message) }
  end
  return result == nil and vim.NIL or result
end

return M
