-- The language client: what it answers, and what happens when the server comes and goes.
local api = vim.api
local config = require('patchpal.config')
local ui = require('patchpal.ui')
local M = {}

-- After so many crashes in so many seconds, only a command starts the server again.
local MAX_CRASHES, CRASH_WINDOW = 3, 60

local handlers = {
  ['workspace/applyEdit'] = { 'edit', 'apply' },
  ['window/showMessageRequest'] = { 'dialog', 'hold' },
  ['window/showDocument'] = { 'look', 'at_document' },
  ['textDocument/publishDiagnostics'] = { 'diagnostics', 'publish' },
  ['patchpal/input'] = { 'dialog', 'input' },
  ['patchpal/save'] = { 'disk', 'save' },
  ['patchpal/willWrite'] = { 'disk', 'sync' },
  ['patchpal/reload'] = { 'disk', 'reload' },
  ['patchpal/servers'] = { 'forward', 'servers' },
  ['patchpal/changedOnDisk'] = { 'forward', 'changed_on_disk' },
  ['patchpal/forward'] = { 'forward', 'request' },
  ['patchpal/event'] = { 'events', 'receive' },
  ['patchpal/hunks'] = { 'hunks', 'receive' },
  ['patchpal/changes'] = { 'changes', 'receive' },
}

---@param client vim.lsp.Client
local function yield_symbols(client)
  local supports = client.supports_method
  client.supports_method = function(self, method, buf)
    local wanted = (method == 'textDocument/documentSymbol' or method == 'workspace/symbol') and config.get().symbols
    if wanted == 'fallback' then
      return not vim.iter(vim.lsp.get_clients({ bufnr = type(buf) == 'number' and buf or 0 })):any(function(other)
        return other.name ~= client.name and other:supports_method(method, buf)
      end)
    end
    return wanted ~= 'never' and supports(self, method, buf)
  end
end

-- Neovim asks each server for actions on its own diagnostics only, and "Fix" is for the others'.
---@param client vim.lsp.Client
local function share_diagnostics(client)
  local request = client.request
  client.request = function(self, method, params, handler, buf)
    if method == 'textDocument/codeAction' then
      local diagnostics = require('patchpal.diagnostics').within(buf or 0, params.range)
      params = vim.deepcopy(params) -- other servers may get the same table
      params.context = vim.tbl_extend('force', params.context or {}, { diagnostics = diagnostics })
    end
    return request(self, method, params, handler, buf)
  end
end

---@param project patchpal.Project
local function show_mac_lines(project, client)
  local notify = client.notify
  client.notify = function(self, method, params, ...)
    local whole = method == 'textDocument/didOpen' and params.textDocument or method == 'textDocument/didChange' and params.contentChanges[1]
    local buf = whole and project:buffer(params.textDocument.uri)
    if buf and vim.bo[buf].fileformat == 'mac' then
      local text = require('patchpal.disk').shown(buf)
      local shown = params.contentChanges and { contentChanges = { { text = text } } } or { textDocument = { text = text } }
      params = vim.tbl_deep_extend('force', params, shown) -- other servers may get the same tables
    end
    return notify(self, method, params, ...)
  end
end

---@param project patchpal.Project
local function started(project, client)
  local resume = vim.iter(project.events):any(function(event)
    return event.type == 'user'
  end) and project.session
  project.client, project.starting, project.stopped, project.session = client, false, false, nil
  yield_symbols(client)
  share_diagnostics(client)
  show_mac_lines(project, client)
  for _, buf in ipairs(api.nvim_list_bufs()) do
    require('patchpal.project').adopt(buf)
  end
  project:command('sessions', resume and { open = resume } or nil, function(reply)
    local last = reply.sessions[1]
    if resume then
      project:tell('The server was restarted. Send a prompt to go on.', true)
    elseif last and last.interrupted then
      project:tell('A turn was cut off. :PatchPal resume opens it.', true)
    end
  end)
  while project.queue[1] do
    table.remove(project.queue, 1)()
  end
end

---@param project patchpal.Project
local function ended(project, crashed)
  local ran = project.client ~= nil
  project.client, project.starting, project.stopped, project.queue = nil, false, true, {}
  require('patchpal.input').give_back(project)
  require('patchpal.events').abandon(project)
  require('patchpal.undo').abandon()
  if not crashed then
    return
  end
  table.insert(project.crashes, 1, os.time())
  if ran and os.time() - (project.crashes[MAX_CRASHES] or 0) > CRASH_WINDOW then
    project:start()
  else
    project:tell('The server keeps failing. See :checkhealth patchpal', true)
  end
end

---@param project patchpal.Project
---@return boolean started
function M.start(project)
  local cmd = config.command()
  if not cmd then
    project:tell(config.missing, true)
    return false
  end
  local capabilities = vim.lsp.protocol.make_client_capabilities()
  capabilities.experimental = { patchpal = { version = 1, forward = true } }
  capabilities.workspace.workspaceEdit.documentChanges = true
  local bound, crashed = {}, false
  for method, target in pairs(handlers) do
    bound[method] = function(_, params, context)
      return ui.unlocked(function()
        return require('patchpal.' .. target[1])[target[2]](project, params, context)
      end)
    end
  end
  return vim.lsp.start({
    name = 'patchpal',
    cmd = function(dispatchers)
      local function on_exit(code, signal)
        local sigterm, interrupted = 15, 130
        crashed = code ~= 0 and code ~= interrupted or signal ~= 0 and signal ~= sigterm
        dispatchers.on_exit(0, 0) -- Neovim's report of a crash is a hit-enter prompt
      end
      return vim.lsp.rpc.start(cmd, vim.tbl_extend('force', dispatchers, { on_exit = on_exit }))
    end,
    root_dir = project.root,
    capabilities = capabilities,
    handlers = bound,
    commands = {
      ['patchpal.run'] = function(action)
        if vim.fn.mode():find('[vV\22]') then -- the selection has served, and the next key would act on it
          vim.cmd.normal({ vim.keycode('<Esc>'), bang = true })
        end
        if action.arguments[1].quick then
          return require('patchpal.quick').run(project, action.arguments[1])
        end
        project:command('run', action.arguments[1])
      end,
    },
    -- Neovim's incremental changes are wrong at the end of a file that has no final newline.
    flags = { allow_incremental_sync = false },
    before_init = function(params)
      params.initializationOptions = config.get().settings
    end,
    on_init = function(client)
      started(project, client)
    end,
    -- Neovim detaches the buffers first, in a callback that it schedules too.
    on_exit = vim.schedule_wrap(function(_, _, id)
      if vim.v.exiting == vim.NIL and (not project.client or project.client.id == id) then
        ui.unlocked(function()
          ended(project, crashed)
        end)
      end
    end),
  }, {
    attach = false,
    reuse_client = function(client)
      return client.name == 'patchpal' and client.root_dir == project.root and not client:is_stopped()
    end,
  }) ~= nil
end

return M
