package model

import (
	"strings"
	"testing"

	"github.com/optzoo/optzoo/internal/usage"
)

func tiedModel() *Layout {
	return &Layout{
		Parameters: []Tensor{{Name: "table.weight"}, {Name: "body.experts", Offset: 6}, {Name: "body.norm.weight", Offset: 14}},
		Aliases:    map[string]string{"head.weight": "table.weight"},
		Blocks: []Block{
			{Name: "table", Rows: 3, Cols: 2, Role: Embedding},
			{Name: "body.experts[0]", Offset: 6, Rows: 2, Cols: 2, Stack: 2},
			{Name: "body.experts[1]", Offset: 10, Rows: 2, Cols: 2},
			{Name: "body.norm.weight", Offset: 14, Rows: 2, Cols: 1, Role: Vector, Vector: true},
		},
	}
}

func TestPatternsOverrideRoles(t *testing.T) {
	for _, c := range []struct {
		roles Roles
		want  string
	}{
		{nil, "embedding hidden hidden vector"},
		{Roles{"head": Output}, "output? hidden hidden vector"},
		{Roles{"table.weight": Hidden}, "hidden? hidden hidden vector"},
		{Roles{"body.*": Output}, "embedding output output vector"},
		{Roles{"body.experts": Input}, "embedding input input vector"},
		{Roles{"*[1]": Vector, "*norm*": Embedding}, "embedding hidden vector embedding"},
	} {
		model := tiedModel()
		changed, err := model.WithRoles(c.roles)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for i, b := range changed.Blocks {
			got = append(got, b.Role.String()+map[bool]string{true: "?"}[b.Opaque])
			old := model.Blocks[i]
			if old != tiedModel().Blocks[i] || b.Rows*b.Cols != old.Rows*old.Cols || b.Vector != (b.Role == Vector) {
				t.Errorf("%v made %+v of %+v", c.roles, b, old)
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%v gave %v, want %s", c.roles, got, c.want)
		}
	}
}

func TestBadPatternsAreRefused(t *testing.T) {
	for want, names := range map[string]map[string]string{
		`did you mean "table"`:               {"tabel": "hidden"},
		`matches nothing that can be hidden`: {"*norm*": "hidden"},
		`"body.*" makes it output`:           {"*": "hidden", "body.*": "output"},
		`unknown role "head"`:                {"table": "head"},
	} {
		roles, err := ParseRoles(names)
		if err == nil {
			_, err = tiedModel().WithRoles(roles)
		}
		if !usage.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gave %v, want %s", names, err, want)
		}
	}
}
