-- Forwards what other servers and linters report, but never a verdict on older text.
local api = vim.api
local ui = require('patchpal.ui')
local M = {}

---By buffer: the version of its text that was last reported on, and by which namespaces.
---@type table<integer, { version: integer, namespaces: table<integer, true> }>
local reports = {}

-- Set while diagnostics change for another reason than a report.
local muted = false

local function version(buf)
  return api.nvim_buf_is_loaded(buf) and vim.lsp.util.buf_versions[buf] or 0
end

---@param diagnostic vim.Diagnostic
---@return lsp.Diagnostic # with what the server reads of it
local function convert(diagnostic)
  local position = { line = diagnostic.lnum, character = 0 }
  local range = { start = position, ['end'] = position }
  local server = vim.diagnostic.get_namespace(diagnostic.namespace).name:match('^n?vim%.lsp%.(.-)%.%d+')
  return { range = range, severity = diagnostic.severity, source = diagnostic.source, message = diagnostic.message, server = server }
end

---@param buf integer
---@param range lsp.Range
---@return lsp.Diagnostic[] # of every server and linter, on the lines of a range
function M.within(buf, range)
  local first, after = range.start.line, range['end'].line + math.min(range['end'].character, 1)
  return vim.tbl_map(convert, vim.tbl_filter(function(diagnostic)
    return diagnostic.end_lnum >= first and diagnostic.lnum < math.max(after, first + 1)
  end, vim.diagnostic.get(buf)))
end

---@param project patchpal.Project
---@param buf integer
function M.forward(project, buf)
  local report = reports[buf]
  if report and report.version == version(buf) then
    local fresh = vim.tbl_filter(function(diagnostic)
      return report.namespaces[diagnostic.namespace]
    end, vim.diagnostic.get(buf))
    project:notify('patchpal/diagnostics', { uri = vim.uri_from_bufnr(buf), diagnostics = vim.tbl_map(convert, fresh) })
  end
end

---Shows a review's findings.
function M.publish(_, params, context)
  muted = true
  pcall(vim.lsp.handlers['textDocument/publishDiagnostics'], nil, params, context)
  muted = false
end

api.nvim_create_autocmd('LspDetach', {
  group = ui.group,
  callback = function(event)
    muted, reports[event.buf] = true, nil -- its diagnostics are about to be dropped, which is no clean bill
    vim.schedule(function()
      muted = false
    end)
  end,
})

api.nvim_create_autocmd('DiagnosticChanged', {
  group = ui.group,
  callback = function(event)
    local buf, first = event.buf, event.data.diagnostics[1]
    if muted or not api.nvim_buf_is_valid(buf) then
      return
    end
    if not reports[buf] or reports[buf].version ~= version(buf) then
      reports[buf] = { version = version(buf), namespaces = {} }
    end
    if first then
      reports[buf].namespaces[first.namespace] = true
    end
    local name = api.nvim_buf_get_name(buf)
    for root, project in pairs(require('patchpal.project').all) do
      local attached = project.client and vim.lsp.buf_is_attached(buf, project.client.id)
      if attached or name ~= '' and not api.nvim_buf_is_loaded(buf) and vim.fs.relpath(root, name) then
        M.forward(project, buf)
      end
    end
  end,
})

return M
