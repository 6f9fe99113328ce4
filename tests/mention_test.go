package tests

import (
	"testing"
)

func TestAMentionEndsWhereTheSentenceGoesOn(t *testing.T) {
	t.Parallel()
	content := files{"a.md": "FIRST", "b.md": "SECOND", "文档/说明.md": "THIRD", "x y.md": "FOURTH", "src/c.go": "FIFTH", "app/(shop)/p.tsx": "SIXTH"}
	for prompt, want := range map[string][]string{
		"看 @a.md，然后改":                  {"FIRST"},
		"看@a.md和@b.md。":                {"FIRST", "SECOND"},
		"读 @文档/说明.md然后改":               {"THIRD"},
		"「@a.md」を見て":                   {"FIRST"},
		"compare @a.md,@b.md.":         {"FIRST", "SECOND"},
		`see (@"x y.md") and @a.md's`:  {"FOURTH", "FIRST"},
		"@src/c.go:12 and @b.md#L3-9?": {"FIFTH", "SECOND"},
		"fix @app/(shop)/p.tsx!":       {"SIXTH"},
	} {
		t.Run(prompt, func(t *testing.T) {
			ed := start(t, content, done)
			ed.Prompt(prompt).Done()
			contains(t, ed.told(), want...)
			equal(t, "notices", ed.Messages(), "")
		})
	}
}

func TestAMistypedMentionIsReported(t *testing.T) {
	ed := start(t, files{"src/c.go": "FIFTH", "a": "SHORT"}, done, done)
	ed.Prompt("mail me@example.com, ask @alice; @Override\n@@ -1 +1 @@\n```\n@pytest.fixture\n```").Done()
	equal(t, "notices about what is no path", ed.Messages(), "")
	ed.Prompt("fix @src/d.go, and @a.md").Done()
	contains(t, ed.Messages(), "Nothing was attached for @src/d.go, @a.md:")
	lacks(t, ed.told(), "Attached")
}
