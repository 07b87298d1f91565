package numpy

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var plainType = regexp.MustCompile(`^(b1|[iu][1248]|f[248]|[US][1-9]\d{0,8})$`)

// typeAliases has NumPy's other names for those types, which writers other than numpy.save use. Sizes are those of 64-bit Unix.
var typeAliases = map[string]string{
	"?": "b1", "bool": "b1",
	"b": "i1", "int8": "i1", "byte": "i1",
	"h": "i2", "int16": "i2", "short": "i2",
	"i": "i4", "int32": "i4", "intc": "i4",
	"q": "i8", "int64": "i8", "longlong": "i8", "l": "i8", "long": "i8", "int": "i8",
	"B": "u1", "uint8": "u1", "ubyte": "u1",
	"H": "u2", "uint16": "u2", "ushort": "u2",
	"I": "u4", "uint32": "u4", "uintc": "u4",
	"Q": "u8", "uint64": "u8", "ulonglong": "u8", "L": "u8", "ulong": "u8", "uint": "u8",
	"e": "f2", "float16": "f2", "half": "f2",
	"f": "f4", "float32": "f4", "single": "f4",
	"d": "f8", "float64": "f8", "double": "f8", "float": "f8",
}

// resolveType spells a dtype as numpy.save does, and gives the bytes of one value. It refuses objects, which are pickles.
func resolveType(dtype string) (resolved string, size int, err error) {
	code := strings.TrimLeft(dtype, "<>=|")
	if code = cmp.Or(typeAliases[code], code); !plainType.MatchString(code) {
		return "", 0, fmt.Errorf("its dtype is '%.60s'; save plain numbers or text, as from astype(float) or astype(str)", dtype)
	}
	size, err = strconv.Atoi(code[1:])
	if code[0] == 'U' {
		size *= 4
	}
	if dtype[0] == '>' {
		return ">" + code, size, err
	}
	return "<" + code, size, err
}
