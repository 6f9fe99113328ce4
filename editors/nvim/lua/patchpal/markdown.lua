-- Adds to Neovim's colours for Markdown: code in languages that have no parser, task lists and links to files.
local api = vim.api
local links = require('patchpal.links')

local namespace = api.nvim_create_namespace('patchpal.markdown')

---@class patchpal.CodeBlock
---@field first integer the row of its opening fence
---@field last? integer and of its closing one
---@field indent string
---@field fence string

---It is given each line once, when the line is complete.
---@class patchpal.Markdown
---@field buf integer
---@field root string
---@field blocks patchpal.CodeBlock[]
---@field languages table<string, true> those that have been looked up
local Markdown = {}
Markdown.__index = Markdown

-- Names that are neither a filetype nor an extension.
local aliases = { shell = 'sh', console = 'sh', golang = 'go', csharp = 'cs', ['c++'] = 'cpp', ts = 'typescript' }

---@param buf integer
---@param root string
---@return patchpal.Markdown
function Markdown.new(buf, root)
  vim.treesitter.language.register('markdown', 'patchpal')
  pcall(vim.treesitter.start, buf)
  return setmetatable({ buf = buf, root = root, blocks = {}, languages = {} }, Markdown)
end

-- The folder of syntax files also has scripts, such as nosyntax.vim, that no answer may run. They have no ftplugin.
local function has_syntax(filetype)
  local function has(pattern)
    return api.nvim_get_runtime_file(pattern:format(filetype), false)[1]
  end
  return filetype and has('syntax/%s.vim') and has('ftplugin/%s.*') and filetype
end

---Colours the blocks of a language with its syntax file, unless tree-sitter does it.
---@param language string has no character that is special in a command or a pattern
function Markdown:colour(language)
  if self.languages[language] or not vim.g.syntax_on then
    return
  end
  self.languages[language] = true
  local filetype = has_syntax(aliases[language] or language) or has_syntax(vim.filetype.match({ filename = 'code.' .. language }))
  if not filetype or select(2, pcall(vim.treesitter.language.add, vim.treesitter.language.get_lang(language))) == true then
    return
  end
  local name = 'patchpalCode' .. vim.tbl_count(self.languages)
  api.nvim_buf_call(self.buf, function()
    vim.b.current_syntax = nil
    vim.cmd(('silent! syntax include @%s syntax/%s.vim'):format(name, filetype))
    local region = [[syntax region %s matchgroup=Comment start=/\c^\s*\z(```\+\|\~\~\~\+\)\s*%s\%%(\s.*\)\=$/ end=/^\s*\z1\s*$/ keepend contains=@%s]]
    vim.cmd(region:format(name, language, name))
    vim.cmd('syntax sync clear | syntax sync fromstart')
  end)
end

---@return patchpal.CodeBlock? # the one that has no closing fence yet
function Markdown:open_block()
  local block = self.blocks[#self.blocks]
  return block and not block.last and block or nil
end

---@param row integer
---@param line string
function Markdown:add(row, line)
  local block, indent, fence, info = self:open_block(), line:match('^(%s*)([`~][`~][`~]+)%s*([^`]*)$')
  if block then
    block.last = fence and info == '' and vim.startswith(fence, block.fence) and row or nil
    return
  elseif fence then
    self.blocks[#self.blocks + 1] = { first = row, indent = indent, fence = fence }
    local language = info:lower():match('^%w[%w_+-]*')
    return language and self:colour(language)
  end
  local column, box = line:match('^%s*()[-*+] %[([ xX])%] ')
  if column then
    local mark = box == ' ' and { '    ○', 'Normal' } or { '    ✓', 'PatchPalDone' }
    api.nvim_buf_set_extmark(self.buf, namespace, row, column - 1, { virt_text = { mark }, virt_text_pos = 'overlay' })
  end
  for _, link in ipairs(links.find(self.root, line)) do
    api.nvim_buf_set_extmark(self.buf, namespace, row, link.from - 1, { end_col = link.to, hl_group = 'PatchPalLink' })
  end
end

---Forgets the lines from a row on.
---@param row integer
function Markdown:cut(row)
  api.nvim_buf_clear_namespace(self.buf, namespace, row, -1)
  while self.blocks[1] and self.blocks[#self.blocks].first >= row do
    table.remove(self.blocks)
  end
end

---@param row integer
---@return string[]? lines of the code block at a row, or else the nearest above it
function Markdown:code_at(row)
  for block in vim.iter(self.blocks):rev() do
    if block.first <= row then
      return vim.tbl_map(function(line)
        return vim.startswith(line, block.indent) and line:sub(#block.indent + 1) or line
      end, api.nvim_buf_get_lines(self.buf, block.first + 1, block.last or -2, true))
    end
  end
end

return Markdown
