package document

import (
	"cmp"
	"strings"
)

// accents names the combining characters that Word sets over a letter.
var accents = map[string]string{
	"\u0302": "hat", "\u0303": "tilde", "\u0304": "bar", "\u0305": "bar", "\u0307": "dot", "\u0308": "ddot", "\u030c": "check", "\u20d7": "vec",
}

var latexSpecials = strings.NewReplacer("{", `\{`, "}", `\}`, "%", `\%`, "$", `\$`, "_", `\_`, `\`, `\backslash `)

// equation writes Office Math as LaTeX. Symbols stay the Unicode characters that they are.
func equation(math *element) string {
	if text := strings.TrimSpace(latexOfContent(math)); text != "" {
		return "$" + text + "$"
	}
	return ""
}

func latexOfContent(parent *element) string {
	var out strings.Builder
	for _, e := range parent.content() {
		out.WriteString(latexOf(e))
	}
	return out.String()
}

func latexOf(e *element) string {
	part := func(name string) string { return latexOfContent(e.find(name)) }
	group := func(name string) string { return "{" + part(name) + "}" }
	script := func(sign, name string) string {
		if text := part(name); text != "" {
			return sign + "{" + text + "}"
		}
		return ""
	}
	// A property that is absent has its usual value. One that is empty means none, as for the open side of a brace.
	property := func(name, usual string) string {
		if p := e.find(e.name+"Pr", name); p != nil {
			return p.attr("val")
		}
		return usual
	}
	switch e.name {
	case "t":
		return latexSpecials.Replace(e.text)
	case "del", "moveFrom":
		return ""
	case "f":
		if property("type", "") == "noBar" {
			return "{" + part("num") + ` \atop ` + part("den") + "}"
		}
		return `\frac` + group("num") + group("den")
	case "sSup", "sSub", "sSubSup":
		base := part("e")
		if len([]rune(base)) > 1 {
			base = "{" + base + "}"
		}
		return base + script("_", "sub") + script("^", "sup")
	case "sPre":
		return "{}" + script("_", "sub") + script("^", "sup") + part("e")
	case "rad":
		if degree := part("deg"); degree != "" {
			return `\sqrt[` + degree + "]" + group("e")
		}
		return `\sqrt` + group("e")
	case "nary":
		return cmp.Or(property("chr", ""), "∫") + script("_", "sub") + script("^", "sup") + group("e")
	case "d":
		return latexSpecials.Replace(property("begChr", "(")) + latexList(e, "e", property("sepChr", "|")) + latexSpecials.Replace(property("endChr", ")"))
	case "func":
		return part("fName") + group("e")
	case "limLow":
		return `\underset` + group("lim") + group("e")
	case "limUpp":
		return `\overset` + group("lim") + group("e")
	case "acc":
		accent := property("chr", "\u0302")
		if name, known := accents[accent]; known {
			return `\` + name + group("e")
		}
		return `\overset{` + accent + "}" + group("e")
	case "bar":
		if property("pos", "bot") == "top" {
			return `\overline` + group("e")
		}
		return `\underline` + group("e")
	case "groupChr":
		if property("pos", "bot") == "top" {
			return `\overset{` + property("chr", "⏟") + "}" + group("e")
		}
		return `\underset{` + property("chr", "⏟") + "}" + group("e")
	case "m":
		return `\begin{matrix}` + latexList(e, "mr", ` \\ `) + `\end{matrix}`
	case "mr":
		return latexList(e, "e", " & ")
	case "eqArr":
		return `\begin{aligned}` + latexList(e, "e", ` \\ `) + `\end{aligned}`
	}
	return latexOfContent(e)
}

// latexList joins the children of one name.
func latexList(parent *element, name, separator string) string {
	var items []string
	for e := range parent.each(name) {
		items = append(items, latexOf(e))
	}
	// A separator is one character. A longer one, repeated, could swell a small file.
	return strings.Join(items, separator[:min(len(separator), 4)])
}
