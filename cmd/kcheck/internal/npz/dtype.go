package npz

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"kcheck/cmd/kcheck/internal/literal"
	"kcheck/internal/ir"
	"kcheck/internal/model"
	"kcheck/pyparse"
)

// scalars gives NumPy's code for each plain dtype, without the byte order.
var scalars = [...]struct {
	code    string
	part    ir.Type
	complex bool
}{
	{"b1", ir.Bool, false},
	{"i1", ir.I8, false}, {"i2", ir.I16, false}, {"i4", ir.I32, false}, {"i8", ir.I64, false},
	{"u1", ir.U8, false}, {"u2", ir.U16, false}, {"u4", ir.U32, false}, {"u8", ir.U64, false},
	{"f2", ir.F16, false}, {"f4", ir.F32, false}, {"f8", ir.F64, false},
	{"c8", ir.F32, true}, {"c16", ir.F64, true},
}

// ScalarDType returns the dtype for a NumPy type string such as "<f4".
func ScalarDType(typeString string) (*model.DType, error) {
	code := strings.TrimLeft(typeString, "<|=")
	for _, scalar := range scalars {
		if scalar.code == code {
			dtype := model.ScalarDType(scalar.part)
			if scalar.complex {
				dtype.Complex, dtype.Size = true, 2*dtype.Size
			}
			return dtype, nil
		}
	}
	switch {
	case strings.HasPrefix(code, "O"):
		return nil, errors.New("it holds pickled objects, which kcheck never loads")
	case strings.HasPrefix(code, ">"):
		return nil, errors.New("it is big-endian, which Numba does not accept")
	}
	return nil, fmt.Errorf("its dtype %q is not a number or a record of numbers", typeString)
}

// parseDescr reads a header's dtype: a type string, or a list of fields in
// which those with no name are padding.
func parseDescr(descr pyparse.Expr) (*model.DType, error) {
	if typeString, ok := literal.As[string](descr); ok {
		return ScalarDType(typeString)
	}
	list, ok := descr.(*pyparse.List)
	if !ok {
		return nil, errHeader
	}
	record := &model.DType{}
	for _, entry := range list.Elts {
		if err := addField(record, literal.Items(entry)); err != nil {
			return nil, err
		}
	}
	if record.Size == 0 || record.Fields == nil {
		return nil, errHeader
	}
	return record, nil
}

func addField(record *model.DType, parts []pyparse.Expr) error {
	if len(parts) != 2 && len(parts) != 3 {
		return errHeader
	}
	field := model.Field{Offset: record.Size}
	names := literal.Items(parts[0]) // a title may come before the name
	ok := len(names) > 0
	if ok {
		field.Name, ok = literal.As[string](names[len(names)-1])
	}
	if ok && len(parts) == 3 {
		field.Shape, ok = literal.Sizes(parts[2])
	}
	if !ok {
		return errHeader
	}

	var size int64
	if typeString, _ := literal.As[string](parts[1]); field.Name == "" {
		padding, err := strconv.ParseUint(strings.TrimPrefix(typeString, "|V"), 10, 31)
		if err != nil {
			return errHeader
		}
		size = int64(padding)
	} else {
		var err error
		if field.DType, err = parseDescr(parts[1]); err != nil {
			return err
		}
		size = field.DType.Size
		record.Fields = append(record.Fields, field)
	}
	size, ok = byteSize(field.Shape, size)
	if record.Size += size; !ok || record.Size > maxBytes {
		return errHeader
	}
	return nil
}

// formatDescr is the inverse of parseDescr.
func formatDescr(dtype *model.DType) (string, error) {
	for _, scalar := range scalars {
		if scalar.part == dtype.Scalar && scalar.complex == dtype.Complex {
			return "'<" + scalar.code + "'", nil
		}
	}
	var entries []string
	var end int64
	padTo := func(offset int64) {
		if offset > end {
			entries = append(entries, fmt.Sprintf("('', '|V%d')", offset-end))
		}
	}
	for _, field := range dtype.Fields {
		if field.Offset < end {
			return "", errors.New("its fields overlap or are out of order")
		}
		padTo(field.Offset)
		descr, err := formatDescr(field.DType)
		if err != nil {
			return "", err
		}
		if field.Shape != nil {
			descr += ", " + formatShape(field.Shape)
		}
		entries = append(entries, "("+strconv.QuoteToASCII(field.Name)+", "+descr+")")
		size, _ := byteSize(field.Shape, field.DType.Size)
		end = field.Offset + size
	}
	padTo(dtype.Size)
	return "[" + strings.Join(entries, ", ") + "]", nil
}

func formatShape(shape []int64) string {
	text := "("
	for _, extent := range shape {
		text += strconv.FormatInt(extent, 10) + ","
	}
	return text + ")"
}
