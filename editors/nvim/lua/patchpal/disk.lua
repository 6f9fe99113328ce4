-- Loads, saves and reloads buffers for the server. None of it may prompt.
local api = vim.api
local M = {}

-- How much of a file is compared with its buffer, to see whether a plugin has decoded it.
local HEAD_BYTES = 256

local endings = { unix = '\n', dos = '\r\n', mac = '\r' }

---@param buf integer
---@return string # the text as Neovim syncs it
function M.text(buf)
  local ending = endings[vim.bo[buf].fileformat]
  return table.concat(api.nvim_buf_get_lines(buf, 0, -1, true), ending) .. (vim.bo[buf].endofline and ending or '')
end

---Neovim's text does not tell whether a CR ends a line, so the server is shown LF where it does.
---@param buf integer
---@return string
function M.shown(buf)
  return vim.bo[buf].fileformat == 'mac' and M.text(buf):gsub('\r', '\n') or M.text(buf)
end

local function run(buf, command)
  api.nvim_buf_call(buf, function()
    vim.cmd(command)
  end)
end

---@return string # a Lua or Vim error, without the place in our code
function M.reason(failure)
  return tostring(failure):match('E%d+:[^\n]*') or tostring(failure)
end

-- Reports whether there is a file that the buffer was not read from or written to.
local function outdated(buf)
  local known, now = vim.b[buf].patchpal_stat, vim.uv.fs_stat(api.nvim_buf_get_name(buf))
  return now ~= nil and not (known and known.size == now.size and vim.deep_equal(known.mtime, now.mtime))
end

local function stamp(buf)
  vim.b[buf].patchpal_stat = vim.uv.fs_stat(api.nvim_buf_get_name(buf)) or false
end

local function read(buf, count)
  local name = api.nvim_buf_get_name(buf)
  local file = vim.fn.getftype(vim.fn.resolve(name)) == 'file' and io.open(name, 'rb') -- a pipe would block
  local bytes = file and file:read(count)
  return file and file:close() and bytes
end

---Notes whether a plugin has unpacked or decrypted a buffer, which only that plugin can then write.
---@param buf integer
function M.note_decoding(buf)
  -- A buffer that a plugin read by itself has no stamp.
  local comparable = not vim.bo[buf].modified and (vim.b[buf].patchpal_stat == nil or not outdated(buf))
  local encoding, stored = vim.bo[buf].fileencoding, comparable and read(buf, HEAD_BYTES)
  if stored then
    local shown = table.concat(api.nvim_buf_get_lines(buf, 0, HEAD_BYTES, false), '\n')
    shown = encoding ~= '' and vim.iconv(shown, 'utf-8', encoding) or shown
    -- Letters and digits alone, since line endings and a byte order mark may differ.
    vim.b[buf].patchpal_decoded = not vim.startswith(shown:sub(1, 2 * HEAD_BYTES):gsub('[^0-9A-Za-z]', ''), (stored:gsub('[^0-9A-Za-z]', '')))
  end
end

---Notes that a buffer matches its file, if it was read or written without our seeing it.
---@param buf integer
function M.vouch(buf)
  if not vim.bo[buf].modified and outdated(buf) and (read(buf, '*a') or '') == (vim.bo[buf].bomb and '\239\187\191' or '') .. M.text(buf) then
    stamp(buf)
  end
end

---Loads a buffer out of sight. The user's hooks run, but cannot change how its bytes are written.
---@param buf integer
function M.load(buf)
  local name, shortmess, options = api.nvim_buf_get_name(buf), vim.o.shortmess, vim.bo[buf]
  local exists = vim.uv.fs_stat(name) ~= nil
  vim.opt.shortmess:append('A') -- no question about a swap file
  pcall(vim.cmd, ('noautocmd silent call bufload(%d)'):format(buf))
  vim.o.shortmess = shortmess
  stamp(buf)
  local format = exists and { options.fileformat, options.fileencoding, options.bomb } or { 'unix', 'utf-8', false }
  api.nvim_buf_call(buf, function()
    for _, event in ipairs(exists and { 'BufReadPre', 'BufReadPost' } or { 'BufNewFile' }) do
      pcall(vim.cmd, 'silent doautocmd ' .. event)
    end
  end)
  if options.modifiable then
    options.fileformat, options.fileencoding, options.bomb = unpack(format)
  end
  options.buflisted = true
end

---Reads a buffer again if its file has changed and it holds no unsaved work.
---@param buf integer
function M.refresh(buf)
  if vim.bo[buf].modified or not outdated(buf) then
    return
  end
  if vim.b[buf].patchpal_stat == false then -- :checktime would ask about a file that is new
    return pcall(run, buf, 'silent edit')
  end
  -- Unlike :edit this keeps other servers attached, and unlike 'autoread' it detects the format anew.
  local autoread = vim.bo[buf].autoread
  local hook = api.nvim_create_autocmd('FileChangedShell', { buffer = buf, command = 'let v:fcs_choice = "edit"' })
  vim.bo[buf].autoread = false
  pcall(vim.cmd, 'silent checktime ' .. buf)
  vim.bo[buf].autoread = autoread
  api.nvim_del_autocmd(hook)
  M.vouch(buf)
end

---@param project patchpal.Project
---@param params { uris?: string[] }
function M.reload(project, params)
  local function loaded(buf)
    return api.nvim_buf_is_loaded(buf) and vim.lsp.buf_is_attached(buf, project.client.id)
  end
  local bufs = params.uris and vim.tbl_map(vim.uri_to_bufnr, params.uris) or api.nvim_list_bufs()
  for _, buf in ipairs(vim.tbl_filter(loaded, bufs)) do
    M.refresh(buf)
    project:attach(buf)
  end
  project:flush()
  return vim.NIL
end

---@return boolean saved
---@return string? error
---@return boolean? dropped the edit is gone, and the buffer holds the newer file
local function write(buf, sha256)
  if not buf or not api.nvim_buf_is_loaded(buf) or api.nvim_buf_get_name(buf) == '' then
    return false
  end
  local name, text = api.nvim_buf_get_name(buf), M.text(buf)
  local short = vim.fn.fnamemodify(name, ':~:.')
  if sha256 and sha256 ~= vim.fn.sha256(M.shown(buf)) then
    return false
  elseif sha256 and outdated(buf) then
    -- The buffer holds nothing but the server's edit, which the server makes again. Kept, it would block every later save.
    vim.bo[buf].modified = false
    M.refresh(buf)
    return false, nil, true
  elseif outdated(buf) then
    return false, short .. ' has changed on disk since it was read'
  elseif vim.b[buf].patchpal_decoded then
    return false, short .. ' is decoded by a plugin, so save it yourself'
  elseif vim.bo[buf].readonly or vim.uv.fs_stat(name) and vim.fn.filewritable(name) == 0 then
    return false, short .. ' is read-only'
  end
  local fixeol = vim.bo[buf].fixendofline
  vim.bo[buf].fixendofline = false
  -- The checks above stand in for the questions that "!" skips.
  local written, failure = pcall(run, buf, 'noautocmd silent lockmarks write! ++p')
  vim.bo[buf].fixendofline = fixeol
  if not written then
    return false, short .. ': ' .. M.reason(failure)
  end
  stamp(buf)
  for _, client in ipairs(vim.lsp.get_clients({ bufnr = buf })) do
    local wants = vim.tbl_get(client.server_capabilities, 'textDocumentSync', 'save')
    if wants then
      local included = type(wants) == 'table' and wants.includeText and text or nil
      client:notify('textDocument/didSave', { textDocument = { uri = vim.uri_from_bufnr(buf) }, text = included })
    end
  end
  return true
end

---@param project patchpal.Project
function M.sync(project)
  require('patchpal.project').gather()
  project:flush()
  return vim.NIL
end

---@param project patchpal.Project
---@param params { files: { uri: string, sha256?: string }[] }
function M.save(project, params)
  M.sync(project)
  local files = {}
  for i, file in ipairs(params.files) do
    local saved, failure, dropped = write(project:buffer(file.uri), file.sha256)
    files[i] = { uri = file.uri, saved = saved, error = failure, dropped = dropped }
  end
  project:flush()
  return { files = files }
end

return M
