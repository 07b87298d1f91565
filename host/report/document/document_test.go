package document

import (
	"slices"
	"testing"
)

func TestEscapes(t *testing.T) {
	for _, test := range []struct {
		escape     func(string) string
		text, want string
	}{
		{Printable, "σ → 0, naïve 学习", "σ → 0, naïve 学习"},
		{Printable, "a\x1b[2J\r\n\u009b\u202e\u2028\xff", `a\x1b[2J\r\n\u009b\u202e\u2028` + "\ufffd"},
		{markdownText, "a|b *c* `d` $e$ <i>&amp;", `a\|b \*c\* \` + "`d\\`" + ` \$e\$ &lt;i&gt;&amp;amp;`},
		{markdownText, "![a](http://b) www.c @d", `!\[a\](http\://b) www\.c \@d`},
		{markdownParagraph, "    - item", `\- item`},
		{markdownParagraph, "12. item", `12\. item`},
		{markdownParagraph, "# title", `\# title`},
		{latexText, `\input{a} 5% $b_c^^d$ #&~`, `\textbackslash{}input\{a\} 5\% \$b\_c\textasciicircum{}\textasciicircum{}d\$ \#\&\textasciitilde{}`},
		{latexText, "[1cm]* --full ± σ", `{[}1cm{]}{*} -{}-full $\pm$ $\sigma$`},
	} {
		if got := test.escape(test.text); got != test.want {
			t.Errorf("%q: got %s, want %s", test.text, got, test.want)
		}
	}
}

func TestEqualNotesShareANumber(t *testing.T) {
	var section Section
	section.Cell("a", "first", "")
	cell := section.Cell("b", "second", "first", "second")
	if !slices.Equal(cell.Notes, []int{1, 2}) || !slices.Equal(section.Notes, []string{"first", "second"}) {
		t.Errorf("the cell has %v of %q", cell.Notes, section.Notes)
	}
}
