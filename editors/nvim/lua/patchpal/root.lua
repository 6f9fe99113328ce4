-- Which project's folder a buffer belongs to.
local api = vim.api
local M = {}

local function marked_root(dir)
  local repository, package = { '.git', '.jj', '.hg' }, { '.patchpal', 'go.mod', 'package.json', 'pyproject.toml', 'Cargo.toml' }
  for _, markers in ipairs({ repository, package }) do
    local found = vim.fs.find(markers, { path = dir, upward = true, stop = vim.fs.normalize('~') })[1]
    -- What anybody may have left in a shared folder such as /tmp does not make it a project.
    local sticky = tonumber('1000', 8)
    if found and math.floor(vim.uv.fs_stat(vim.fs.dirname(found)).mode / sticky) % 2 == 0 then
      return vim.fs.dirname(found)
    end
  end
end

---@param buf integer
function M.is_file(buf)
  local name = api.nvim_buf_get_name(buf)
  return vim.bo[buf].buftype == '' and name ~= '' and not name:find('^%a[%w+.-]+://') and vim.fn.isdirectory(name) == 0
end

---A submodule belongs to the project around it, and a stray file to the current one.
---@param buf integer
---@return string
function M.of(buf)
  local cwd = vim.fs.normalize(vim.fn.getcwd(), { expand_env = false })
  local here, name = marked_root(cwd), api.nvim_buf_get_name(buf)
  if M.is_file(buf) and not (here and vim.fs.relpath(here, name)) then
    return marked_root(vim.fs.dirname(name)) or here or cwd
  end
  return here or cwd
end

return M
