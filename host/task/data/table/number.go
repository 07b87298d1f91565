package table

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/optzoo/optzoo/internal/usage"
)

// notation is a way of writing numbers.
type notation struct {
	decimal string
	grouped *regexp.Regexp // a number with marks between its thousands
	plain   *strings.Replacer
}

var (
	decimalPoint = newNotation(".", ",")
	decimalComma = newNotation(",", ".")
)

func newNotation(decimal, thousands string) *notation {
	return &notation{
		decimal: decimal,
		grouped: regexp.MustCompile(`^[-+]?[1-9]\d{0,2}([` + thousands + ` '’]\d{3})+([` + decimal + `]\d*)?$`),
		plain:   strings.NewReplacer(thousands, "", " ", "", "'", "", "’", "", decimal, "."),
	}
}

// parse reads a number. One too large for a float64 gives an infinity.
func (n *notation) parse(cell string) (float64, bool) {
	if value, ok := n.parseUngrouped(cell); ok {
		return value, true
	}
	cell = strings.Replace(Clean(cell), "−", "-", 1)
	if n.grouped.MatchString(cell) {
		return decimalPoint.parseUngrouped(n.plain.Replace(cell))
	}
	return n.parseUngrouped(cell)
}

func (n *notation) parseUngrouped(cell string) (float64, bool) {
	// ParseFloat also takes NaN, infinities and hexadecimals, which are not data.
	for _, c := range []byte(cell) {
		if (c < '0' || c > '9') && c != n.decimal[0] && c != '-' && c != '+' && c != 'e' && c != 'E' {
			return 0, false
		}
	}
	value, err := strconv.ParseFloat(strings.Replace(cell, n.decimal, ".", 1), 64)
	return value, err == nil || errors.Is(err, strconv.ErrRange)
}

func isNumber(cell string) bool {
	_, withPoint := decimalPoint.parse(cell)
	_, withComma := decimalComma.parse(cell)
	return withPoint || withComma
}

// isAddress reports whether a cell is an IP address that would pass for a number with points between its thousands.
func isAddress(cell string) bool {
	if strings.Count(cell, ".") != 3 {
		return false
	}
	_, err := netip.ParseAddr(Clean(cell))
	return err == nil && isNumber(cell)
}

// settleDecimal picks the file's notation: the stated one, or that of the first cell which only
// one notation can read. A cell such as 1,234 is read by both, and proves nothing.
func (b *body) settleDecimal(stated string) error {
	b.notation, b.notationReason = decimalPoint, "the default"
	if stated == "," {
		b.notation = decimalComma
	}
	if stated != "" {
		b.notationReason = "the task sets decimal"
		return nil
	}
	if b.separator == ',' && !slices.Contains(b.content, '"') {
		return nil // no cell can hold a comma
	}
	var doubt error
	used := b.numeric()
	if b.labelled {
		used = append(used, b.targets[0])
	}
	for record, err := range b.records() {
		if err != nil {
			return err
		}
		for _, column := range used {
			cell := record[column]
			if !strings.ContainsAny(cell, ".,") {
				continue
			}
			if isAddress(cell) {
				if doubt == nil && b.separator != ',' {
					doubt = usage.Errorf(`%s: %q could be an address or a number; leave the column out with drop, `+
						`list it in categorical, or set decimal = ","`, b.place(column), Clean(cell))
				}
				continue
			}
			asPoint, withPoint := decimalPoint.parse(cell)
			asComma, withComma := decimalComma.parse(cell)
			if withPoint != withComma {
				if withComma {
					b.notation = decimalComma
				}
				b.notationReason = fmt.Sprintf("line %d has %s", b.lineOf(column), Clean(cell))
				return nil
			}
			// Between commas, a point is a decimal point unless some cell says otherwise.
			if withPoint && doubt == nil && (b.separator != ',' || strings.Contains(cell, ",")) {
				doubt = usage.Errorf(`%s: %q could be %v or %v; set decimal = "." or decimal = "," under [data]`,
					b.place(column), Clean(cell), asPoint, asComma)
			}
		}
	}
	return doubt
}
