package schema

import (
	"encoding/json"
	"strings"
	"testing"
)

func mendText(listed string) (*Mended, error) {
	var decoded any
	if err := json.Unmarshal([]byte(listed), &decoded); err != nil {
		return nil, err
	}
	return Mend(decoded)
}

// cases are a listed schema, and the mended one without its type, or else a part of the error.
var cases = [][2]string{
	{`null`, `"properties":{}`},
	{`{"$schema":"x","required":null,"properties":{"a":{"type":["array","null"]}}}`, `"properties":{"a":{"items":{},"type":["array","null"]}}`},
	{`{"properties":{"a":{"anyOf":[{"type":"array","items":{"type":"array"}}]}}}`, `"properties":{"a":{"anyOf":[{"items":{"items":{},"type":"array"},"type":"array"}]}}`},
	{`{"properties":{"a":{"type":"array","items":[{"type":"int"},true]}}}`, `"properties":{"a":{"items":{"anyOf":[{"type":"integer"},{}]},"type":"array"}}`},
	{`{"properties":{"$top":{},"top":{}},"required":["$top","gone"]}`, `"properties":{"top":{},"top_2":{"title":"$top"}},"required":["top_2"]`},
	{`{"properties":{"a":{"required":true,"type":"any","enum":[],"default":[]},"id":"string"}}`, `"properties":{"a":{"default":[]},"id":{"type":"string"}},"required":["a"]`},
	{`{"properties":{"a":{"minimum":0,"exclusiveMinimum":true,"pattern":"^(?!x)"}}}`, `"properties":{"a":{"exclusiveMinimum":0}}`},
	{`{"properties":{"a":{"$ref":"#/components/A"},"b":{"$ref":"#/properties/a"}}}`, `"properties":{"a":{},"b":{"$ref":"#/properties/a"}}`},
	{`{"$ref":"#/$defs/A","$defs":{"A":{"properties":{"a":{}}}}}`, `"$defs":{"A":{"properties":{"a":{}}}},"properties":{"a":{}}`},
	{`{"oneOf":[{"properties":{"kind":{"const":"a"},"id":{}},"required":["id"]},{"properties":{"kind":{"const":"b"}}},true]}`, `"properties":{"id":{},"kind":{"anyOf":[{"const":"a"},{"const":"b"}]}}`},
	{`{"allOf":[{"$ref":"#"}]}`, `"properties":{}`},
	{`{"type":"string"}`, "not an object"},
	{`{"properties":{"a":{"minimum":"low"}}}`, "not valid"},
	{strings.Repeat(`{"items":`, 60) + "{}" + strings.Repeat("}", 60), "nested"},
}

func TestMend(t *testing.T) {
	for _, c := range cases {
		got, err := mendText(c[0])
		if c[1][0] != '"' {
			if err == nil || !strings.Contains(err.Error(), c[1]) {
				t.Errorf("%s: got the error %v, want %q", c[0], err, c[1])
			}
		} else if want := "{" + c[1] + `,"type":"object"}`; err != nil {
			t.Errorf("%s: %v", c[0], err)
		} else if string(got.JSON) != want {
			t.Errorf("%s:\n got %s\nwant %s", c[0], got.JSON, want)
		}
	}
}

func TestRestoreRenamesOnlyWhereTheSchemaDid(t *testing.T) {
	mended, err := mendText(`{"properties":{"$filter":{},"free":{"type":"object"},"rows":{"items":{"$ref":"#/$defs/Row"}}},
		"$defs":{"Row":{"anyOf":[{"properties":{"@id":{},"next":{"$ref":"#/$defs/Row"}}}]}}}`)
	if err != nil {
		t.Fatal(err)
	}
	got := mended.Restore([]byte(`{"filter":"a","free":{"filter":1},"rows":[{"id":9007199254740993,"next":{"id":2}}]}`))
	if want := `{"$filter":"a","free":{"filter":1},"rows":[{"@id":9007199254740993,"next":{"@id":2}}]}`; string(got) != want {
		t.Errorf("got %s", got)
	}
}

func FuzzMend(f *testing.F) {
	for _, c := range cases {
		f.Add(c[0], `{"top_2":[{"a":1}]}`)
	}
	f.Fuzz(func(t *testing.T, listed, arguments string) {
		if mended, err := mendText(listed); err == nil && json.Valid([]byte(arguments)) && !json.Valid(mended.Restore([]byte(arguments))) {
			t.Error("the restored arguments are not JSON")
		}
	})
}
