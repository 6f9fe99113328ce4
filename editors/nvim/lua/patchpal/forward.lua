-- Passes the server's requests to Neovim's other language servers.
local api = vim.api
local disk = require('patchpal.disk')
local M = {}

-- A buffer that was loaded for a request is unloaded so many milliseconds after the last one.
-- Neovim does not reload hidden buffers, so it would keep old text in front of the user's servers.
local KEEP_LOADED = 60000
-- How often a request looks whether its server is still there, in milliseconds.
local WATCH_INTERVAL = 200
-- How long a server may take to attach to a buffer that was just loaded, in milliseconds.
local ATTACH_WAIT = 1000

---@type table<integer, true>
local borrowed = {}
---Enabled servers that were waited for in vain, such as one that is not installed. They are not waited for again until they run.
---@type table<string, true>
local unstarted = {}
local release_timer = assert(vim.uv.new_timer())

---@param buf integer
---@return boolean # whether the buffer was loaded only for a request
function M.is_borrowed(buf)
  return borrowed[buf] == true
end

---Unloads a buffer, unless it is in a window or has unsaved text.
---@param buf integer
local function unload(buf)
  if api.nvim_buf_is_loaded(buf) and not vim.bo[buf].modified and #vim.fn.win_findbuf(buf) == 0 then
    pcall(api.nvim_buf_delete, buf, { unload = true })
  end
end

---Unloads the borrowed buffers that neither the user nor an edit has taken over.
function M.release()
  for buf in pairs(borrowed) do
    borrowed[buf] = nil
    if vim.fn.buflisted(buf) == 0 then
      unload(buf)
    end
  end
end

---@param buf? integer only those of this buffer
---@return vim.lsp.Client[] # the other language servers, even those that are starting
local function other_clients(buf)
  return vim.tbl_filter(function(client)
    return client.name ~= 'patchpal' and not client:is_stopped()
  end, vim.lsp.get_clients({ bufnr = buf, _uninitialized = true }))
end

---@param bufs integer[]
---@return string[] # the enabled servers that are meant for one of the buffers, and have not attached to it
local function unattached(bufs)
  -- Neovim 0.11 has no public list of the enabled servers.
  return vim.tbl_filter(function(name)
    local filetypes = vim.tbl_get(vim.lsp.config[name] or {}, 'filetypes') or {}
    return (not unstarted[name] or #vim.lsp.get_clients({ name = name }) > 0) and vim.iter(bufs):any(function(buf)
      return api.nvim_buf_is_loaded(buf) and vim.list_contains(filetypes, vim.bo[buf].filetype)
        and #vim.lsp.get_clients({ bufnr = buf, name = name, _uninitialized = true }) == 0
    end)
  end, vim.tbl_keys(vim.lsp._enabled_configs or {}))
end

---Waits without blocking. A server whose root_dir is a function, as in nvim-lspconfig, attaches only a moment after a load.
---@param bufs integer[]
local function await_clients(bufs)
  local thread, deadline = coroutine.running(), vim.uv.now() + ATTACH_WAIT
  while #unattached(bufs) > 0 and vim.uv.now() < deadline do
    vim.defer_fn(function()
      coroutine.resume(thread)
    end, 2)
    coroutine.yield()
  end
  for _, name in ipairs(unattached(bufs)) do
    unstarted[name] = true
  end
end

---@param buf integer
---@return true? # if it was not loaded before
local function load(buf)
  if api.nvim_buf_is_loaded(buf) then
    disk.refresh(buf)
  elseif vim.uv.fs_stat(api.nvim_buf_get_name(buf)) then
    local listed = vim.bo[buf].buflisted
    disk.load(buf)
    vim.bo[buf].buflisted, borrowed[buf] = listed, true
    require('patchpal.project').adopt(buf)
    return true
  end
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
  local bufs, fresh, by_file = {}, {}, {}
  for i, uri in ipairs(params.uris) do
    bufs[i] = project:buffer(uri) or false
    if bufs[i] and load(bufs[i]) then
      table.insert(fresh, bufs[i])
    end
  end
  vim.uv.update_time()
  await_clients(fresh)
  for i, buf in ipairs(bufs) do
    by_file[i] = vim.tbl_map(function(client)
      return describe(client, buf, params.methods)
    end, buf and other_clients(buf) or {})
  end
  release_timer:start(KEEP_LOADED, 0, vim.schedule_wrap(M.release))
  project:flush()
  return by_file
end

---Handles patchpal/changedOnDisk. On Linux, Neovim watches no files for its servers.
---@param params lsp.DidChangeWatchedFilesParams
function M.changed_on_disk(_, params)
  local deleted = {}
  for _, change in ipairs(params.changes) do
    deleted[vim.uri_to_fname(change.uri)] = change.type == vim.lsp.protocol.FileChangeType.Deleted
  end
  for _, buf in ipairs(api.nvim_list_bufs()) do
    local name = api.nvim_buf_get_name(buf)
    if deleted[name] and #other_clients(buf) > 0 and not vim.uv.fs_stat(name) then -- or they would go on reading its buffer
      unload(buf)
    end
  end
  for _, client in ipairs(other_clients()) do
    if client.initialized then
      client:notify('workspace/didChangeWatchedFiles', params)
    end
  end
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
  local sent, id
  if client then
    sent, id = client:request(params.method, params.params, finish)
  end
  if not client or not sent then
    watch:close()
    return nil, stopped
  end
  -- Before Neovim asks for diagnostics itself it cancels the pending requests of that method, and pyright answers those with "no errors".
  if client.requests[id] then
    client.requests[id].method = 'patchpal/forward'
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
