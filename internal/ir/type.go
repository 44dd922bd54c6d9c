package ir

// A Type is a scalar machine type.
type Type uint8

// The types. The zero Type is invalid.
const (
	Bool Type = iota + 1
	I8
	I16
	I32
	I64
	U8
	U16
	U32
	U64
	F16
	F32
	F64
)

var types = [...]struct {
	name string
	size int64
}{
	0: {"invalid", 0}, Bool: {"bool", 1},
	I8: {"int8", 1}, I16: {"int16", 2}, I32: {"int32", 4}, I64: {"int64", 8},
	U8: {"uint8", 1}, U16: {"uint16", 2}, U32: {"uint32", 4}, U64: {"uint64", 8},
	F16: {"float16", 2}, F32: {"float32", 4}, F64: {"float64", 8},
}

// String returns NumPy's name for t.
func (t Type) String() string { return types[t].name }

// Size returns the width of t in bytes.
func (t Type) Size() int64 { return types[t].size }

// IsSigned reports whether t is a signed integer type.
func (t Type) IsSigned() bool { return I8 <= t && t <= I64 }

// IsUnsigned reports whether t is an unsigned integer type.
func (t Type) IsUnsigned() bool { return U8 <= t && t <= U64 }

// IsInteger reports whether t is an integer type. Bool is not one.
func (t Type) IsInteger() bool { return I8 <= t && t <= U64 }

// IsFloat reports whether t is a floating-point type.
func (t Type) IsFloat() bool { return t >= F16 }
