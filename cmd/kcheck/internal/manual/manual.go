// Package manual builds the launch that a user describes with flags, and saves
// what it leaves in its arrays.
package manual

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kcheck/cmd/kcheck/internal/literal"
	"kcheck/cmd/kcheck/internal/npz"
	"kcheck/internal/ir"
	"kcheck/internal/model"
)

// Flags are the parts of a launch as the user typed them. Any may be empty.
type Flags struct {
	Grid, Block, SharedBytes string
	Args                     []string // NAME=VALUE
	Data                     string   // the path of an .npz archive
}

// A Spec is the parts of a launch that the user gave.
type Spec struct {
	grid, block *model.Dim3
	sharedBytes ir.Expr
	names       []string // of args, in the order given
	args        map[string]model.Value
	data        string
}

// Parse reads all that can be read without knowing the kernel.
func Parse(flags Flags) (*Spec, error) {
	spec := &Spec{args: map[string]model.Value{}, data: flags.Data}
	var err error
	if spec.grid, err = parseDims("--grid", flags.Grid); err != nil {
		return nil, err
	}
	if spec.block, err = parseDims("--block", flags.Block); err != nil {
		return nil, err
	}
	if flags.SharedBytes != "" {
		size, err := strconv.ParseUint(flags.SharedBytes, 10, 31)
		if err != nil {
			return nil, fmt.Errorf("--shared-bytes: %q is not a number of bytes", flags.SharedBytes)
		}
		spec.sharedBytes = ir.Int(int64(size))
	}
	for _, arg := range flags.Args {
		if err := spec.addArg(arg); err != nil {
			return nil, fmt.Errorf("--arg %s: %w", arg, err)
		}
	}
	return spec, nil
}

func parseDims(flag, text string) (*model.Dim3, error) {
	if text == "" {
		return nil, nil
	}
	dims := model.Dim3{1, 1, 1}
	parts := strings.Split(strings.ReplaceAll(strings.Trim(text, "()"), "x", ","), ",")
	for axis, part := range parts {
		size, err := strconv.ParseUint(strings.TrimSpace(part), 10, 31)
		if err != nil || size == 0 || axis >= len(dims) {
			return nil, fmt.Errorf("%s: %q is not one to three positive sizes, such as 16,16", flag, text)
		}
		dims[axis] = int64(size)
	}
	return &dims, nil
}

func (s *Spec) addArg(arg string) error {
	name, text, ok := strings.Cut(arg, "=")
	if name = strings.TrimSpace(name); !ok || name == "" {
		return errors.New("expected NAME=VALUE")
	} else if s.args[name] != nil {
		return fmt.Errorf("`%s` is given twice", name)
	}
	expr, err := literal.Parse(text)
	if err != nil {
		return errValue
	}
	value, err := parseValue(expr, s.args)
	if err == nil {
		s.names, s.args[name] = append(s.names, name), value
	}
	return err
}

// Launch completes the user's launch of a kernel with the given parameters.
// What the user left out comes from known, a launch in the source, which may
// be nil. An --arg takes precedence over an array of the same name in --data.
func (s *Spec) Launch(kernel *model.Kernel, params []string, known *model.Launch) (*model.Launch, error) {
	l := &model.Launch{Kernel: kernel, Func: kernel.Func, SharedBytes: ir.Int(0)}
	if known != nil {
		l.Func, l.Grid, l.Block, l.SharedBytes = known.Func, known.Grid, known.Block, known.SharedBytes
	}
	if s.sharedBytes != nil {
		l.SharedBytes = s.sharedBytes
	}
	isUfunc := kernel.Layout != "" || kernel.Elementwise
	var missing []string
	if !setDims(&l.Grid, s.grid) && !isUfunc {
		missing = append(missing, "--grid")
	}
	if !setDims(&l.Block, s.block) && !isUfunc {
		missing = append(missing, "--block")
	}
	if isUfunc && (s.grid != nil || s.block != nil) {
		return nil, fmt.Errorf("`%s` is a ufunc, whose grid and block follow from its output", kernel.Name)
	}

	given, err := s.values(kernel.Name, params)
	if err != nil {
		return nil, err
	}
	for i, name := range params {
		value := given[name]
		if value == nil && known != nil && i < len(known.Args) {
			value = known.Args[i]
		}
		if value == nil {
			missing = append(missing, "--arg "+name+"=...")
		}
		l.Args, l.ArgSpans = append(l.Args, value), append(l.ArgSpans, ir.Span{})
	}
	if len(missing) > 0 {
		return nil, fmt.Errorf("the launch of `%s` also needs %s", kernel.Name, strings.Join(missing, ", "))
	}
	if isUfunc && len(params) > 0 {
		return l, configureUfunc(l)
	}
	return l, nil
}

// configureUfunc gives a thread to each element of the output's loop dimensions.
func configureUfunc(l *model.Launch) error {
	lastCore := l.Kernel.Layout[strings.LastIndexByte(l.Kernel.Layout, '(')+1:]
	coreRank := len(strings.FieldsFunc(lastCore, func(r rune) bool { return strings.ContainsRune(", )", r) }))
	output, ok := l.Args[len(l.Args)-1].(*model.Array)
	if !ok || output.Shape.Open || len(output.Shape.Extents) < coreRank {
		return fmt.Errorf("the output of `%s` must be an array of known shape, with at least %d axes", l.Kernel.Name, coreRank)
	}
	l.ForAll = ir.Int(1)
	for _, extent := range output.Shape.Extents[:len(output.Shape.Extents)-coreRank] {
		l.ForAll = ir.NewBinary(ir.Mul, l.ForAll, extent)
	}
	block, one := ir.Int(model.OccupancyBlock), ir.Int(1)
	grid := ir.NewBinary(ir.FloorDiv, ir.NewBinary(ir.Add, l.ForAll, ir.Int(model.OccupancyBlock-1)), block)
	l.Grid, l.Block = [3]ir.Expr{grid, one, one}, [3]ir.Expr{block, one, one}
	return nil
}

// setDims reports whether dims are known afterwards.
func setDims(dims *[3]ir.Expr, given *model.Dim3) bool {
	if given != nil {
		*dims = [3]ir.Expr{ir.Int(given[0]), ir.Int(given[1]), ir.Int(given[2])}
	}
	return dims[0] != nil
}

func (s *Spec) values(kernel string, params []string) (map[string]model.Value, error) {
	values := map[string]model.Value{}
	signature := fmt.Sprintf("`%s(%s)`", kernel, strings.Join(params, ", "))
	if s.data != "" {
		arrays, others, err := npz.Read(s.data, params)
		if err != nil {
			return nil, err
		} else if len(arrays) == 0 {
			return nil, fmt.Errorf("%s names no parameter of %s: it holds %q", s.data, signature, others)
		}
		for name, array := range arrays {
			values[name] = fromArchive(array)
		}
	}
	for _, name := range s.names {
		if !slices.Contains(params, name) {
			return nil, fmt.Errorf("--arg: `%s` is not a parameter of %s", name, signature)
		}
		values[name] = s.args[name]
	}
	return values, nil
}

// fromArchive takes an array with no axes for a scalar, since that is how NumPy saves one.
func fromArchive(stored *npz.Array) model.Value {
	if len(stored.Shape) == 0 && stored.DType.Fields == nil {
		return stored.Scalar()
	}
	array := model.NewArray(stored.DType, stored.Shape, stored.Strides())
	array.Contents = &model.Contents{Data: stored.Data}
	return array
}
