package libm

const (
	pi           = 3.14159265358979323846264338327950288419716939937510582097494459
	halfPiHigh   = 0x1.921fb54442d18p0
	halfPiMiddle = 0x1.1a62633145c07p-54
	tanEighthPi  = 0.41421356237309504880
)

// quadrant returns q and r such that x = q*pi/2 + r, modulo 2*pi, with |r| at
// most about pi/4.
func quadrant(x float64) (q int64, r float64) {
	switch {
	case !isFinite(x):
		return 0, nan()
	case abs(x) < pi/4:
		return 0, x
	case abs(x) < 0x1p30:
		n := rint(x * (2 / pi))
		return int64(n), fma(-n, pi/2-halfPiHigh-halfPiMiddle, fma(-n, halfPiMiddle, fma(-n, halfPiHigh, x)))
	}
	turns, rest := largeQuadrant(abs(x))
	if x < 0 {
		return -turns, -rest
	}
	return turns, rest
}

// largeQuadrant multiplies x by the 192 bits of 2/pi that matter: earlier bits
// add only whole turns, and later ones too little.
func largeQuadrant(x float64) (q int64, r float64) {
	digits, skip := uint64(mantissa(x)*0x1p53), exponent(x)-53-2
	first, second, third := twoOverPiBits(skip), twoOverPiBits(skip+64), twoOverPiBits(skip+128)
	low := digits*second + mulHigh(digits, third)
	high := digits*first + mulHigh(digits, second)
	if low < digits*second {
		high++
	}
	// The top two bits count quadrants. Read as signed, the rest rounds them.
	fraction, fractionLow := int64(high<<2|low>>62), low<<2
	leading := float64(fraction>>11)*0x1p-53 + float64(fraction&0x7ff)*0x1p-64
	return int64(high+1<<61) >> 62, (leading + float64(fractionLow)*0x1p-128) * (pi / 2)
}

// twoOverPiBits returns 64 bits of 2/pi, from skip bits after the point.
func twoOverPiBits(skip int64) uint64 {
	return twoOverPiWord(skip>>6)<<(skip&63) | twoOverPiWord(skip>>6+1)>>(64-skip&63)
}

func twoOverPiWord(i int64) uint64 {
	switch {
	case i == 0:
		return 0xa2f9836e4e441529
	case i == 1:
		return 0xfc2757d1f534ddc0
	case i == 2:
		return 0xdb6295993c439041
	case i == 3:
		return 0xfe5163abdebbc561
	case i == 4:
		return 0xb7246e3a424dd2e0
	case i == 5:
		return 0x06492eea09d1921c
	case i == 6:
		return 0xfe1deb1cb129a73e
	case i == 7:
		return 0xe88235f52ebb4484
	case i == 8:
		return 0xe99c7026b45f7e41
	case i == 9:
		return 0x3991d639835339f4
	case i == 10:
		return 0x9c845f8bbdf9283b
	case i == 11:
		return 0x1ff897ffde05980f
	case i == 12:
		return 0xef2f118b5a0a6d1f
	case i == 13:
		return 0x6d367ecf27cb09b7
	case i == 14:
		return 0x4f463f669e5fea2d
	case i == 15:
		return 0x7527bac7ebe5f17b
	case i == 16:
		return 0x3d0739f78a5292ea
	case i == 17:
		return 0x6bfb5fb11f8d5d08
	case i == 18:
		return 0x56033046fc7b6bab
	}
	return 0
}

func sinNear0(x float64) float64 {
	return x * horner(x*x, 1, -1./6, 1./120, -1./5040, 1./362880, -1./39916800, 1./6227020800,
		-1./1307674368000, 1./355687428096000)
}

func cosNear0(x float64) float64 {
	return horner(x*x, 1, -1./2, 1./24, -1./720, 1./40320, -1./3628800, 1./479001600,
		-1./87178291200, 1./20922789888000)
}

// sinOfQuadrant returns sin(q*pi/2 + r).
func sinOfQuadrant(q int64, r float64) float64 {
	result := sinNear0(r)
	if q&1 != 0 {
		result = cosNear0(r)
	}
	if q&2 != 0 {
		return -result
	}
	return result
}

func sin(x float64) float64 { return sinOfQuadrant(quadrant(x)) }

func cos(x float64) float64 {
	q, r := quadrant(x)
	return sinOfQuadrant(q+1, r)
}

func tan(x float64) float64 {
	q, r := quadrant(x)
	return sinOfQuadrant(q, r) / sinOfQuadrant(q+1, r)
}

// sinPi returns sin(pi*x).
func sinPi(x float64) float64 {
	n := rint(2 * x)
	return sinOfQuadrant(int64(n), (x-n/2)*pi)
}

func atan(x float64) float64 {
	base, t := 0.0, abs(x)
	switch {
	case t > 1/tanEighthPi:
		base, t = pi/2, -1/t
	case t > tanEighthPi:
		base, t = pi/4, (t-1)/(t+1)
	}
	return signOnto(x, fma(t, horner(-t*t, 1, 1./3, 1./5, 1./7, 1./9, 1./11, 1./13, 1./15, 1./17, 1./19, 1./21,
		1./23, 1./25, 1./27, 1./29, 1./31, 1./33, 1./35, 1./37, 1./39), base))
}

func atan2(y, x float64) float64 {
	slope := abs(y / x)
	switch {
	case x == 0 && y == 0:
		slope = 0
	case abs(x) == abs(y):
		slope = 1
	}
	angle := atan(slope)
	if signOnto(x, 1) < 0 {
		angle = pi - angle
	}
	return signOnto(y, angle)
}

func asin(x float64) float64 { return atan2(x, sqrt((1-x)*(1+x))) }
func acos(x float64) float64 { return atan2(sqrt((1-x)*(1+x)), x) }
