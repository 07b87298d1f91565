package data

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/task/data/table"
	"github.com/optzoo/optzoo/internal/usage"
)

// npy writes an array as numpy.save does.
func npy(dtype, shape string, values any) string {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }\n", dtype, shape)
	var order binary.ByteOrder = binary.LittleEndian
	if dtype[0] == '>' {
		order = binary.BigEndian
	}
	return "\x93NUMPY\x01\x00" + string([]byte{byte(len(header)), 0}) + header + string(must(binary.Append(nil, order, values)))
}

const plainHeader = "{'descr': '<f8', 'fortran_order': False, 'shape': (2, 3), }\n"

// withHeader writes the values of matrix in a version of the format.
func withHeader(version byte, header string) string {
	length := binary.LittleEndian.AppendUint32(nil, uint32(len(header)))
	if version == 1 {
		length = length[:2]
	}
	return "\x93NUMPY" + string([]byte{version, 0}) + string(length) + header + matrix[len(matrix)-48:]
}

// inFortranOrder changes the flag, and pads the header to its stated length.
func inFortranOrder(array string) string {
	return strings.Replace(strings.Replace(array, "False", "True", 1), "}", "} ", 1)
}

// npz takes names and arrays in turn.
func npz(pairs ...string) string {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	for i := 0; i < len(pairs); i += 2 {
		must(must(archive.Create(pairs[i] + ".npy")).Write([]byte(pairs[i+1])))
	}
	must(0, archive.Close())
	return content.String()
}

func prepareFile(t *testing.T, name, content string, recipe Recipe, outputs int) (*Splits, error) {
	recipe.Train = writeFile(t, name, content)
	if recipe.Target == nil {
		recipe.Target = []string{"y"}
	}
	examples, err := Open(t.Context(), Source{}, recipe)
	if err != nil {
		return nil, err
	}
	return examples.Prepare(outputs)
}

var (
	arrayX = npy("<f4", "2, 2", []float32{1, 2, 4, 5})
	arrayY = npy("<i8", "2,", []int64{3, 6})
	matrix = npy("<f8", "2, 3", []float64{1, 2, 3, 4, 5, 6})
)

func TestEveryFormatGivesTheSameRows(t *testing.T) {
	const csv = "a,b,y\n1,2,3\n4,5,6\n"
	last := Recipe{Target: []string{"-1"}}
	for i, c := range []struct {
		name, content string
		recipe        Recipe
	}{
		{"t.csv.gz", gzipped(csv), Recipe{}},
		{"T.CSV.GZ", gzipped("\ufeff"+csv[:9]) + gzipped(csv[9:]), Recipe{}},
		{"t.csv.gz", gzipped(csv) + "\x00", Recipe{}},
		{"t.csv.gz", gzipped(csv[:9]) + "\x00\x00" + gzipped("") + gzipped(csv[9:]) + strings.Repeat("\x00", 10240), Recipe{}},
		{"t.npy", matrix, Recipe{Target: []string{"2"}}},
		{"t.npy", matrix + arrayX, last},
		{"t.npy", withHeader(2, plainHeader), last},
		{"t.npy", withHeader(3, plainHeader), last},
		{"t.npy", withHeader(1, "{'shape': (2, 3), 'fortran_order': False, 'descr': '<f8', }\n"), last},
		{"t.npy", withHeader(1, "{'descr': '<f8', 'fortran_order': False, 'shape': (2, 3)}   \n"), last},
		{"t.npy", withHeader(1, `{"descr":"<f8","fortran_order":False,"shape":(2,3,)}`), last},
		{"t.npy", withHeader(1, " { 'descr' : '|f8',\n\t'fortran_order' : False,\r\n'shape' : ( 2 , 3 ) } # made by hand\n"), last},
		{"t.npy", withHeader(1, "{u'descr': u'<f8', 'fortran_order': False, 'shape': (2L, 3L), }\n"), last},
		{"t.npy", npy("float32", "2, 3", []float32{1, 2, 3, 4, 5, 6}), last},
		{"t.npy", npy("u2", "2, 3", []uint16{1, 2, 3, 4, 5, 6}), last},
		{"t.npy", npy(">d", "2, 3", []float64{1, 2, 3, 4, 5, 6}), last},
		{"t.npy", npz("x", arrayX, "y", arrayY), Recipe{}},
		{"t.npz", matrix, last},
		{"t.npz", npz("x", arrayX+"\x00", "y", arrayY) + "\x00\x00", Recipe{}},
		{"t.npz", string(must(os.ReadFile("testdata/bzip2.npz"))), Recipe{}},
		{"t.npy.gz", gzipped(matrix), last},
		{"t.npy", npy(">i2", "2, 3", []int16{1, 2, 3, 4, 5, 6}), last},
		{"t.npy", npy("|u1", "2, 4", []byte{9, 1, 2, 3, 9, 4, 5, 6}), Recipe{Target: []string{"3"}, Drop: []string{"0"}}},
		{"t.npy", inFortranOrder(npy("<f4", "2, 3", []float32{1, 4, 2, 5, 3, 6})), last},
		{"t.npz", npz("X", arrayX, "Y", arrayY), Recipe{}},
		{"t.npz", npz("y", npy("<f8", "2, 1", []float64{3, 6}), "x", arrayX), Recipe{}},
		{"t.npz", npz("x", arrayX, "names", npy("|O", "7,", []byte("pickle")), "y", arrayY), Recipe{Drop: []string{"names"}}},
		{"t.npz", npz("arr_0", matrix), Recipe{Target: []string{"arr_0[2]"}}},
		{"t.npz", npz("x_test", matrix, "y_test", arrayY, "x_train", arrayX, "y_train", arrayY), Recipe{Target: []string{"y_train"}}},
		{"t.npz", npz("x", arrayX, "y", arrayY, "x_val", arrayX, "y_val", arrayY), Recipe{}},
	} {
		t.Run(fmt.Sprint(i, c.name), func(t *testing.T) {
			splits, err := prepareFile(t, c.name, c.content, c.recipe, 1)
			if err != nil {
				t.Fatal(err)
			}
			wantRows(t, splits.Train, []float32{1, 2, 4, 5}, []float32{3, 6})
		})
	}
}

func TestOneArchiveGivesEachSplitItsArrays(t *testing.T) {
	content := npz("train_x", arrayX, "train_y", arrayY, "test_x", npy("<f4", "1, 2", []float32{7, 8}), "test_y", npy("|b1", "1,", []bool{true}))
	splits := must(prepareFile(t, "t.npz", content, Recipe{Test: Holdout{File: writeFile(t, "t.npz", content)}}, 1))
	wantRows(t, splits.Test, []float32{7, 8}, []float32{1})
}

func TestArraysOfImagesInFortranOrder(t *testing.T) {
	images := inFortranOrder(npy("|u1", "2, 2, 3", []byte{0, 6, 3, 9, 1, 7, 4, 10, 2, 8, 5, 11}))
	splits := must(prepareFile(t, "t.npz", npz("x", images, "y", arrayY), Recipe{Input: []int{1, 2, 3}}, 1))
	wantRows(t, splits.Train, []float32{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}, []float32{3, 6})
}

func TestArraysTakeTheKeysOfATable(t *testing.T) {
	content := npz(
		"x", npy("<f2", "3,", []uint16{0x8003, 0x7e00, 0x0001}), // −3 and 1 times 2⁻²⁴, around a NaN
		"c", npy("|S1", "3,", []byte("MFM")),
		"y", npy("<U2", "3,", []rune("jaé\x00ja")),
	)
	recipe := Recipe{Targets: ClassIndex, Missing: table.Mean, Categorical: []string{"c"}}
	wantRows(t, must(prepareFile(t, "t.npz", content, recipe, 2)).Train,
		[]float32{-3 * 0x1p-24, 0, 1, -0x1p-24, 1, 0, 0x1p-24, 0, 1}, []float32{0, 1, 0})
}

func TestRefusalsOfPackedFilesAndArrays(t *testing.T) {
	last := Recipe{Target: []string{"-1"}}
	pair := npz("x", arrayX, "y", arrayY)
	for _, c := range []struct {
		name, content string
		recipe        Recipe
		want          string
	}{
		{"t.csv.gz", gzipped("x,y\n1,2\n")[:25], Recipe{}, "t.csv.gz is cut off, damaged or not a gzip file"},
		{"t.csv.gz", gzipped("x,y\n1,2\nM,3\n"), Recipe{}, `t.csv.gz:3: column 1 ("x")`},
		{"t.csv.gz", strings.Repeat(gzipped(strings.Repeat("0", 1<<20)), 1025), Recipe{}, "t.csv.gz, unpacked, is larger than the limit of 1 GiB"},
		{"t.npz", stating("", 1<<30+1, 0), Recipe{}, "t.npz, unpacked, is larger than the limit of 1 GiB"},
		{"t.npz", pair[:len(pair)-1], Recipe{}, "t.npz is cut off"},
		{"t.npz", npz(), Recipe{}, "holds no arrays"},
		{"t.npy", matrix[:len(matrix)-8], last, "calls for 48 bytes, but it has 40"},
		{"t.npy", withHeader(4, plainHeader), last, "its format is 4.0"},
		{"t.npy", withHeader(1, plainHeader[:30]), last, "t.npy: it is cut off"},
		{"t.npy", withHeader(1, "{'descr': '<f8', 'fortran_order': 0, 'shape': (2, 3)}"), last, "does not give descr, fortran_order and shape"},
		{"t.npy", withHeader(1, "{'descr': '<f8', 'fortran_order': False, 'shape': (2, 1+2)}"), last, "does not give"},
		{"t.npy", withHeader(1, "{'fortran_order': False, 'shape': (2, 3)}"), last, "does not give"},
		{"t.npy", withHeader(3, "{'descr': [('é', '<f8')], 'fortran_order': False, 'shape': (6,)}"), last, "its dtype is 'structured'"},
		{"t.npz", stating(matrix, len(matrix), 1), Recipe{}, "it is damaged: zip: checksum error"},
		{"t.npz", stating(matrix+"more", len(matrix)+4, 1), Recipe{}, "it is damaged: zip: checksum error"},
		{"t.npz", stating(matrix[:len(matrix)-3], len(matrix), 0), Recipe{}, "it is damaged: could not consume all data: unexpected EOF"},
		{"t.csv.gz", gzipped("x,y\n1,2\n") + "\x00\x00 not a second member", Recipe{}, "t.csv.gz is cut off, damaged"},
		{"t.csv.gz", gzipped("x,y\n1,2\n") + "\x00\x1f", Recipe{}, "t.csv.gz is cut off, damaged"},
		{"t.npy", matrix[:30], last, "t.npy: it is cut off"},
		{"t.npy", "\x93NUMPY\x02\x00\xff\xff\xff\xff{}", last, "t.npy: it is cut off"},
		{"t.npy", npy("<f8", "4294967296, 4294967296", []byte{}), last, "but it has 0"},
		{"t.npy", npy("<f8", "0, 3", []byte{}), last, "gives no rows"},
		{"t.npy", npy("|O", "2,", []byte("pickle")), last, "its dtype is '|O'"},
		{"t.npy", npy("|u1", "1, 2000000", make([]byte, 2_000_000)), last, "2000000 columns pass the limit"},
		{"t.npy", matrix, Recipe{Target: []string{"y.npy"}}, "numpy.savez(FILE, x=x, y=y)"},
		{"t.npy", npy("<f8", "1, 2", []float64{math.NaN(), 1}), last, `t.npy: row 0 (from 0), column "0": "NaN" is not a number; fix it, set missing`},
		{"t.npy", npy("<f8", "1, 2", []float64{math.Inf(1), 1}), last, "too large for a float32"},
		{"t.npz", npz("x", arrayX, "y", npy("|u1", "3,", []byte{1, 2, 3})), Recipe{}, `array "y": it has 3 rows, but the arrays before it have 2`},
		{"t.npz", npz("x", arrayX, "y", arrayX), Recipe{Targets: ClassIndex}, "y.argmax(1)"},
		{"t.npz", npz("x", npy("|u1", "2, 2, 2, 3", make([]byte, 24)), "y", arrayY), Recipe{Input: []int{3, 2, 2}}, "x.transpose(0, 3, 1, 2)"},
		{"t.npz", pair, Recipe{Test: Holdout{File: writeFile(t, "e.npz", npz("x", matrix, "y", arrayY))}}, "e.npz has rows of shape [3] where the training file's are [2]"},
		{"t.npz", pair, Recipe{Test: Holdout{File: writeFile(t, "e.npz", npz("y_train", arrayY, "y_val", arrayY))}}, "but none for test"},
	} {
		if _, err := prepareFile(t, c.name, c.content, c.recipe, 1); !usage.Is(err) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

// stating makes an archive that gives its one array that size and checksum.
func stating(array string, size int, checksum uint32) string {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	stated := zip.FileHeader{Name: "y.npy", CRC32: checksum, CompressedSize64: uint64(len(array)), UncompressedSize64: uint64(size)}
	must(must(archive.CreateRaw(&stated)).Write([]byte(array)))
	must(0, archive.Close())
	return content.String()
}
