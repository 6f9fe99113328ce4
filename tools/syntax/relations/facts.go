package relations

// facts say where a language's trees keep what. Most are lists of slots. A slot
// is a place in a parent node: "kind.field", "kind.first" or "kind.last" among
// the named children, or "kind" for any child. With "+field" the parent must
// have that field too, and with "-field" it must lack it.
type facts struct {
	family    string // languages of one family can use each other's names
	qualified string // slots of a name that stands for its parent, as b does for a.b
	wrapped   string // slots of a name inside a declarator or a list
	calls     string
	bases     string // slots that name a parent type
	defines   string // slot=kind; "closure" counts only where the value is one
	imports   string // slots that name a module
	closures  string // kinds of functions without a name
	// If set, one of these words leads the name in a function's definition, or starts its value.
	functionMarks string
	constructor   string // the method that a call of the type's name runs
}

// Languages lists what factsOf knows.
const Languages = "go, python, javascript, typescript, tsx, rust, java, c, cpp, csharp, ruby, php"

func factsOf(language string) *facts {
	switch language {
	case "go":
		return &goFacts
	case "python":
		return &pythonFacts
	case "javascript", "typescript", "tsx":
		return &scriptFacts
	case "rust":
		return &rustFacts
	case "java":
		return &javaFacts
	case "c", "cpp":
		return &cFacts
	case "csharp":
		return &csharpFacts
	case "ruby":
		return &rubyFacts
	case "php":
		return &phpFacts
	}
	return nil
}

// Supports reports whether a language can be analysed.
func Supports(language string) bool { return factsOf(language) != nil }

var goFacts = facts{
	family:    "go",
	qualified: "selector_expression.field qualified_type.name generic_type.type index_expression.operand parenthesized_expression",
	calls:     "call_expression.function type_conversion_expression.type",
	bases:     "field_declaration.type-name type_elem",
	defines: `function_declaration.name=function method_declaration.name=method method_elem.name=prototype
		type_spec.name=type type_alias.name=type const_spec.name=constant var_spec.name=variable field_declaration.name=field`,
	imports:       "import_spec.path",
	closures:      "func_literal",
	functionMarks: "func",
}

var pythonFacts = facts{
	family:        "python",
	qualified:     "attribute.attribute subscript.value",
	wrapped:       "pattern_list",
	calls:         "call.function decorator",
	bases:         "class_definition.superclasses",
	defines:       "function_definition.name=function class_definition.name=class assignment.left=variable",
	imports:       "import_statement.name import_from_statement.name import_from_statement.last",
	closures:      "lambda",
	functionMarks: "def lambda",
	constructor:   "__init__",
}

var scriptFacts = facts{
	family: "javascript",
	qualified: `member_expression.property nested_type_identifier.name generic_type.name non_null_expression
		parenthesized_expression instantiation_expression.first await_expression`,
	wrapped: "object_pattern array_pattern pair_pattern.value",
	calls:   "call_expression.function new_expression.constructor decorator jsx_opening_element.name jsx_self_closing_element.name",
	bases:   "class_heritage extends_clause.value implements_clause extends_type_clause",
	defines: `function_declaration.name=function generator_function_declaration.name=function function_expression.name=function
		method_definition.name=method function_signature.name=prototype method_signature.name=prototype abstract_method_signature.name=prototype
		class_declaration.name=class abstract_class_declaration.name=class class.name=class interface_declaration.name=interface
		type_alias_declaration.name=type enum_declaration.name=enum internal_module.name=module variable_declarator.name=variable
		field_definition.property=field public_field_definition.name=field property_signature.name=field
		assignment_expression.left=closure pair.key=closure`,
	imports:     "import_statement.source export_statement.source import_require_clause.source",
	closures:    "arrow_function function_expression generator_function",
	constructor: "constructor",
}

var rustFacts = facts{
	family: "rust",
	qualified: `field_expression.field scoped_identifier.name scoped_type_identifier.name generic_function.function
		generic_type.type reference_type.type`,
	wrapped: "trait_bounds",
	calls:   "call_expression.function macro_invocation.macro",
	bases:   "impl_item.trait trait_item.bounds",
	defines: `function_item.name=function function_signature_item.name=prototype macro_definition.name=macro struct_item.name=struct
		enum_item.name=enum union_item.name=struct trait_item.name=trait type_item.name=type mod_item.name=module const_item.name=constant
		static_item.name=variable field_declaration.name=field enum_variant.name=constant impl_item.type=impl`,
	imports:       "use_declaration.argument mod_item.name-body",
	closures:      "closure_expression",
	functionMarks: "fn macro_rules",
}

var javaFacts = facts{
	family:    "java",
	qualified: "scoped_type_identifier.last generic_type.first",
	wrapped:   "type_list",
	calls:     "method_invocation.name object_creation_expression.type method_reference.last",
	bases:     "superclass super_interfaces extends_interfaces",
	defines: `method_declaration.name=method constructor_declaration.name=constructor class_declaration.name=class
		interface_declaration.name=interface enum_declaration.name=enum record_declaration.name=class
		annotation_type_declaration.name=interface variable_declarator.name=variable enum_constant.name=constant`,
	imports:  "import_declaration.first",
	closures: "lambda_expression static_initializer",
}

var cFacts = facts{
	family:    "c",
	qualified: "field_expression.field qualified_identifier.name template_function.name template_method.name template_type.name",
	wrapped: `function_declarator.declarator pointer_declarator.declarator array_declarator.declarator init_declarator.declarator
		parenthesized_declarator reference_declarator`,
	calls: "call_expression.function new_expression.type",
	bases: "base_class_clause",
	defines: `function_definition.declarator=function declaration.declarator=variable field_declaration.declarator=field
		type_definition.declarator=type alias_declaration.name=type struct_specifier.name+body=struct union_specifier.name+body=struct
		class_specifier.name+body=class enum_specifier.name+body=enum enumerator.name=constant namespace_definition.name=module
		preproc_def.name=constant preproc_function_def.name=macro`,
	imports:  "preproc_include.path",
	closures: "lambda_expression",
}

var csharpFacts = facts{
	family: "csharp",
	qualified: `member_access_expression.name member_binding_expression.name conditional_access_expression.last
		qualified_name.last generic_name.first`,
	calls: "invocation_expression.function object_creation_expression.type",
	bases: "base_list primary_constructor_base_type.first",
	defines: `method_declaration.name=method constructor_declaration.name=constructor local_function_statement.name=function
		class_declaration.name=class interface_declaration.name=interface struct_declaration.name=struct record_declaration.name=class
		enum_declaration.name=enum delegate_declaration.name=type property_declaration.name=property
		variable_declarator.first=variable enum_member_declaration.name=constant`,
	imports:  "using_directive.last",
	closures: "lambda_expression anonymous_method_expression accessor_declaration",
}

var rubyFacts = facts{
	family:        "ruby",
	qualified:     "scope_resolution.name",
	wrapped:       "setter",
	calls:         "call.method",
	bases:         "superclass",
	defines:       "method.name=method singleton_method.name=method class.name=class module.name=module assignment.left=variable",
	closures:      "lambda block do_block",
	functionMarks: "def",
	constructor:   "initialize",
}

var phpFacts = facts{
	family:    "php",
	qualified: "qualified_name.last",
	calls: `function_call_expression.function member_call_expression.name nullsafe_member_call_expression.name
		scoped_call_expression.name object_creation_expression.first`,
	bases: "base_clause class_interface_clause use_declaration",
	defines: `function_definition.name=function method_declaration.name=method class_declaration.name=class
		interface_declaration.name=interface trait_declaration.name=trait enum_declaration.name=enum const_element.first=constant`,
	imports: `namespace_use_clause.first require_expression require_once_expression
		include_expression include_once_expression`,
	closures:      "anonymous_function arrow_function",
	functionMarks: "function",
	constructor:   "__construct",
}
