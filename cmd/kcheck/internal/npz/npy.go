package npz

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"kcheck/cmd/kcheck/internal/literal"
	"kcheck/internal/ir"
	"kcheck/internal/model"
	"kcheck/pyparse"
)

const (
	magic           = "\x93NUMPY"
	maxHeaderBytes  = 1 << 20
	maxBytes        = 1 << 46
	headerAlignment = 64
)

var errHeader = errors.New("its header is malformed")

// An Array is a contiguous array with its elements.
type Array struct {
	DType   *model.DType
	Shape   []int64
	Fortran bool // the first axis varies fastest
	Data    []byte
}

// Strides returns the byte step along each axis.
func (a *Array) Strides() []int64 {
	if !a.Fortran {
		return model.CStrides(a.Shape, a.DType.Size)
	}
	reversed := slices.Clone(a.Shape)
	slices.Reverse(reversed)
	strides := model.CStrides(reversed, a.DType.Size)
	slices.Reverse(strides)
	return strides
}

// Size returns the number of bytes that Data should hold.
func (a *Array) Size() int64 {
	size, _ := byteSize(a.Shape, a.DType.Size)
	return size
}

// Scalar returns the first element of an array of numbers, as a NumPy scalar.
func (a *Array) Scalar() model.Scalar {
	scalar := model.Scalar{Expr: ir.Decode(a.DType.Scalar, a.Data), NumPy: true}
	if a.DType.Complex {
		scalar.Imag = ir.Decode(a.DType.Scalar, a.Data[a.DType.Size/2:])
	}
	return scalar
}

// byteSize reports false if the array, empty axes aside, is beyond any machine.
func byteSize(shape []int64, itemSize int64) (int64, bool) {
	size := itemSize
	for _, extent := range shape {
		if extent > maxBytes/max(size, 1) {
			return 0, false
		}
		size *= max(extent, 1)
	}
	if slices.Contains(shape, 0) {
		return 0, true
	}
	return size, true
}

// readArray reads the .npy format.
func readArray(r io.Reader) (*Array, error) {
	header, err := readHeader(r)
	if err != nil {
		return nil, err
	}
	array, err := parseHeader(header)
	if err != nil {
		return nil, err
	}
	size, ok := byteSize(array.Shape, array.DType.Size)
	if !ok {
		return nil, errors.New("its shape is too large")
	}
	// The buffer grows with what arrives, since the header may lie.
	var data bytes.Buffer
	if _, err := data.ReadFrom(io.LimitReader(r, size+1)); err != nil {
		return nil, err
	}
	if int64(data.Len()) != size {
		return nil, fmt.Errorf("its data is not the %d bytes that its header promises", size)
	}
	array.Data = data.Bytes()
	return array, nil
}

func readHeader(r io.Reader) (string, error) {
	var start [len(magic) + 2]byte
	if _, err := io.ReadFull(r, start[:]); err != nil || string(start[:len(magic)]) != magic {
		return "", errors.New("it is not in NumPy's .npy format")
	}
	version := start[len(magic)]
	if version < 1 || version > 3 {
		return "", fmt.Errorf("it is in version %d of the .npy format, which kcheck does not know", version)
	}
	var length [4]byte
	if _, err := io.ReadFull(r, length[:min(2*version, 4)]); err != nil {
		return "", errHeader
	}
	size := binary.LittleEndian.Uint32(length[:])
	if size > maxHeaderBytes {
		return "", errHeader
	}
	header := make([]byte, size)
	if _, err := io.ReadFull(r, header); err != nil {
		return "", errHeader
	}
	if version < 3 {
		return charmap.ISO8859_1.NewDecoder().String(string(header))
	}
	return string(header), nil
}

func parseHeader(header string) (*Array, error) {
	expr, _ := literal.Parse(header)
	dict, ok := expr.(*pyparse.Dict)
	if !ok {
		return nil, errHeader
	}
	entries := map[string]pyparse.Expr{}
	for i, key := range dict.Keys {
		name, _ := literal.As[string](key)
		entries[name] = dict.Values[i]
	}
	shape, hasShape := literal.Sizes(entries["shape"])
	fortran, hasOrder := literal.As[bool](entries["fortran_order"])
	if !hasShape || !hasOrder {
		return nil, errHeader
	}
	dtype, err := parseDescr(entries["descr"])
	return &Array{DType: dtype, Shape: shape, Fortran: fortran}, err
}

// writeArray writes the .npy format, in the oldest version that holds the header.
func writeArray(w io.Writer, array *Array) error {
	descr, err := formatDescr(array.DType)
	if err != nil {
		return err
	}
	order := "False"
	if array.Fortran {
		order = "True"
	}
	header := fmt.Sprintf("{'descr': %s, 'fortran_order': %s, 'shape': %s}", descr, order, formatShape(array.Shape))
	version := 1
	if len(header)+headerAlignment > math.MaxUint16 {
		version = 2
	}
	start := append([]byte(magic), byte(version), 0)
	used := len(start) + 2*version + len(header) + 1
	header += strings.Repeat(" ", -used&(headerAlignment-1)) + "\n"
	length := binary.LittleEndian.AppendUint32(nil, uint32(len(header)))[:2*version]
	if _, err := w.Write(slices.Concat(start, length, []byte(header))); err != nil {
		return err
	}
	_, err = w.Write(array.Data)
	return err
}
