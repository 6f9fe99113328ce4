(element
  (start_tag (tag_name) @_tag)
  .
  (_) @name
  (_)? @name
  .
  (end_tag)
  (#match? @_tag "^(?i:h[1-6]|title)$")) @string
(element . (start_tag (tag_name) @_tag) . (text) @name (#match? @_tag "^(?i:h[1-6]|title)$")) @string

(element
  [
    (start_tag (attribute (attribute_name) @_id [(attribute_value) @name (quoted_attribute_value (attribute_value) @name)]))
    (self_closing_tag (attribute (attribute_name) @_id [(attribute_value) @name (quoted_attribute_value (attribute_value) @name)]))
  ] @head
  (#match? @_id "^(?i:id)$")) @key

(script_element (start_tag) @_tag (raw_text) @in.typescript (#match? @_tag "lang=.?(ts|typescript)\\b"))
(script_element (start_tag) @_tag (raw_text) @in.tsx (#match? @_tag "lang=.?tsx"))
(script_element
  (start_tag) @_tag
  (raw_text) @in.javascript
  (#not-match? @_tag "lang=.?[^j\"']|type=.?[a-z/+-]*(json|importmap|template|html|shader|plain|rules|/x-[^j])"))
(style_element (start_tag) @_tag (raw_text) @in.css (#not-match? @_tag "lang=.?[^c\"']"))
