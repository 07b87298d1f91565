package tomlfile

import (
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/optzoo/optzoo/internal/usage"
)

// keyChecker finds the first unknown key of a document, and counts its keys, in one pass. The
// decoder can't be left to do so: it compares each key with all before it, and reads the whole
// document again for each unknown one.
type keyChecker struct {
	parser         unstable.Parser
	count, maxKeys int
	last           unstable.Range // of the latest key
}

// checkKeys gives the line of its error. It leaves faults of syntax to the decoder.
func checkKeys(text []byte, root reflect.Type, maxKeys int) (line int, err error) {
	c := keyChecker{maxKeys: maxKeys}
	c.parser.Reset(text)
	table := root
	for c.parser.NextExpression() {
		if node := c.parser.Expression(); node.Kind == unstable.KeyValue {
			err = c.walk(table, node)
		} else {
			table, err = c.follow(root, node.Key())
		}
		if err != nil {
			return c.parser.Shape(c.last).Start.Line, err
		}
	}
	return 0, nil
}

// follow gives the type that a dotted key leads to from holder.
func (c *keyChecker) follow(holder reflect.Type, parts unstable.Iterator) (reflect.Type, error) {
	for parts.Next() {
		c.last = parts.Node().Raw
		key := string(parts.Node().Data)
		inner, known := child(holder, key)
		if !known {
			return nil, usage.Unknown("key", key, keys(element(holder)))
		}
		if err := c.add(); err != nil {
			return nil, err
		}
		holder = inner
	}
	return holder, nil
}

// walk checks a key with its value, or a value.
func (c *keyChecker) walk(holder reflect.Type, node *unstable.Node) error {
	if node.Kind == unstable.KeyValue {
		inner, err := c.follow(holder, node.Key())
		if err != nil {
			return err
		}
		return c.walk(inner, node.Value())
	}
	for items := node.Children(); items.Next(); {
		item := items.Node()
		if item.Kind == unstable.Array || item.Kind == unstable.InlineTable {
			if err := c.add(); err != nil {
				return err
			}
		}
		if err := c.walk(holder, item); err != nil {
			return err
		}
	}
	return nil
}

func (c *keyChecker) add() error {
	if c.count++; c.count > c.maxKeys {
		return usage.Errorf("the file passes the limit of %d keys, tables and nested lists", c.maxKeys)
	}
	return nil
}

// element looks through pointers and lists.
func element(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	return t
}

// child gives the type that the decoder fills for a key of the table that holder stands for.
func child(holder reflect.Type, key string) (reflect.Type, bool) {
	switch holder = element(holder); holder.Kind() {
	case reflect.Map:
		return holder.Elem(), true
	case reflect.Struct:
		for _, field := range reflect.VisibleFields(holder) {
			if name, ok := keyOf(field); ok && strings.EqualFold(name, key) {
				return field.Type, true
			}
		}
		return nil, false
	default:
		return holder, true
	}
}

func keys(table reflect.Type) []string {
	var names []string
	for _, field := range reflect.VisibleFields(table) {
		if name, ok := keyOf(field); ok {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func keyOf(field reflect.StructField) (string, bool) {
	name, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
	if name == "" {
		return strings.ToLower(field.Name), field.IsExported() && !field.Anonymous
	}
	return name, name != "-"
}
