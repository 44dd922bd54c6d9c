package ir

import (
	"encoding/binary"
	"math"
)

// A Const is a value of a scalar type. Bits holds an integer extended to 64
// bits by its own signedness, a Bool as 0 or 1, and a float of any width as
// the bits of the equal float64.
type Const struct {
	T    Type
	Bits uint64
}

// Int returns v as an I64.
func Int(v int64) Const { return Const{I64, uint64(v)} }

// IntOf returns v wrapped to the integer type t.
func IntOf(t Type, v int64) Const {
	spare := 64 - 8*t.Size()
	if t.IsSigned() {
		return Const{t, uint64(v << spare >> spare)}
	}
	return Const{t, uint64(v) << spare >> spare}
}

// FloatOf returns v rounded to the float type t.
func FloatOf(t Type, v float64) Const {
	switch t {
	case F16:
		v = halfToFloat(floatToHalf(v))
	case F32:
		v = float64(float32(v))
	}
	return Const{t, math.Float64bits(v)}
}

// Truth returns v as a Bool.
func Truth(v bool) Const {
	if v {
		return Const{Bool, 1}
	}
	return Const{Bool, 0}
}

// Int returns the value of an integer or Bool.
func (c Const) Int() int64 { return int64(c.Bits) }

// Float returns the nearest float64 to a value of any type.
func (c Const) Float() float64 {
	switch {
	case c.T.IsFloat():
		return math.Float64frombits(c.Bits)
	case c.T.IsUnsigned():
		return float64(c.Bits)
	}
	return float64(c.Int())
}

// IsTrue reports whether c is nonzero.
func (c Const) IsTrue() bool { return c.Float() != 0 }

// To converts c as [Convert] does.
func (c Const) To(t Type) Const {
	switch {
	case t == Bool:
		return Truth(c.IsTrue())
	case t == F32 && c.T == I64: // going through float64 would round twice
		return FloatOf(t, float64(float32(c.Int())))
	case t == F32 && c.T == U64:
		return FloatOf(t, float64(float32(c.Bits)))
	case t.IsFloat():
		return FloatOf(t, c.Float())
	case c.T.IsFloat():
		return saturate(t, c.Float())
	}
	return IntOf(t, c.Int())
}

func saturate(t Type, v float64) Const {
	width := int(8 * t.Size())
	lowest, limit := 0.0, math.Ldexp(1, width)
	highest := IntOf(t, -1)
	if t.IsSigned() {
		lowest, limit = -limit/2, limit/2
		highest = IntOf(t, 1<<(width-1)-1)
	}
	switch {
	case math.IsNaN(v) && t != I32 && t != I64:
		return Const{T: t}
	case math.IsNaN(v), v <= lowest:
		return IntOf(t, int64(lowest))
	case v >= limit:
		return highest
	case t == U64:
		return Const{t, uint64(v)}
	}
	return IntOf(t, int64(v))
}

// Stored returns the bits of c as memory holds them, in the low T.Size() bytes.
func (c Const) Stored() uint64 {
	switch c.T {
	case F16:
		return uint64(floatToHalf(c.Float()))
	case F32:
		return uint64(math.Float32bits(float32(c.Float())))
	}
	spare := 64 - 8*c.T.Size()
	return c.Bits << spare >> spare
}

// Decode returns the value of type t that data starts with.
func Decode(t Type, data []byte) Const {
	var word [8]byte
	copy(word[:t.Size()], data)
	return FromStored(t, binary.LittleEndian.Uint64(word[:]))
}

// FromStored is the inverse of [Const.Stored].
func FromStored(t Type, bits uint64) Const {
	switch t {
	case Bool:
		return Truth(uint8(bits) != 0)
	case F16:
		return Const{t, math.Float64bits(halfToFloat(uint16(bits)))}
	case F32:
		return Const{t, math.Float64bits(float64(math.Float32frombits(uint32(bits))))}
	case F64:
		return Const{t, bits}
	}
	return IntOf(t, int64(bits))
}

const (
	halfSign     = 0x8000
	halfInfinity = 0x7c00
)

func floatToHalf(v float64) uint16 {
	sign := uint16(math.Float64bits(v)>>48) & halfSign
	v = math.Abs(v)
	switch {
	case math.IsNaN(v):
		return halfInfinity | 0x200
	case v >= 65520:
		return sign | halfInfinity
	case v < 0x1p-14:
		return sign | uint16(math.RoundToEven(v*0x1p24))
	}
	// A fraction that rounds up to 1 carries into the exponent, as it should.
	fraction, exponent := math.Frexp(v)
	return sign | (uint16(exponent+13)<<10 + uint16(math.RoundToEven(fraction*2048)))
}

func halfToFloat(h uint16) float64 {
	exponent, fraction := int(h&halfInfinity>>10), float64(h&0x3ff)
	var v float64
	switch {
	case exponent == 0:
		v = fraction * 0x1p-24
	case exponent < 31:
		v = math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		v = math.Inf(1)
	default:
		return math.NaN()
	}
	if h&halfSign != 0 {
		return -v
	}
	return v
}
