package verify

import (
	"errors"
	"fmt"

	"kcheck/internal/model"
	"kcheck/verify/internal/driver"
)

// Probe loads the CUDA driver, describes each GPU, and compiles, links and
// launches a tiny kernel on it. A broken driver can hang or crash its caller,
// so call this in a process that may be lost: report is given all that is
// known before each step, and once more at the end.
func Probe(report func(*model.Probe)) { probeDriver(driver.Load, report) }

type prober struct {
	model.Probe
	report func(*model.Probe)
}

func probeDriver(load func() (driver.Driver, error), report func(*model.Probe)) {
	p := &prober{report: report}
	p.Failure = driverFailure(p.tryDriver(load))
	p.begin("")
}

func (p *prober) begin(step string) {
	p.Step = step
	p.report(&p.Probe)
}

func (p *prober) tryDriver(load func() (driver.Driver, error)) error {
	p.begin("load the driver")
	cuda, err := load()
	if err != nil {
		return err
	}
	p.Loaded = true
	if p.Version, err = cuda.Version(); err != nil {
		return err
	}
	p.begin("start the driver")
	devices, err := cuda.Devices()
	if err != nil {
		return err
	}
	for _, device := range devices {
		p.GPUs = append(p.GPUs, model.ProbedGPU{GPU: describeGPU(device)})
	}
	for i := range p.GPUs {
		gpu := &p.GPUs[i]
		err := p.tryGPU(cuda, &gpu.GPU)
		gpu.Passed, gpu.Failure = err == nil, driverFailure(err)
	}
	return nil
}

// probePTX stores one byte. Its version and target are old enough for any
// driver and GPU that Numba runs on.
const probePTX = `.version 4.0
.target sm_50
.address_size 64
.visible .entry probe(.param .u64 out)
{
	.reg .u64 %address;
	.reg .u16 %mark;
	ld.param.u64 %address, [out];
	cvta.to.global.u64 %address, %address;
	mov.u16 %mark, 42;
	st.global.u8 [%address], %mark;
	ret;
}
`

// probeMark is the byte that probePTX stores.
const probeMark = 42

// tryGPU takes probePTX through the same calls that Numba makes for a kernel.
func (p *prober) tryGPU(cuda driver.Driver, gpu *model.GPU) error {
	p.begin(fmt.Sprintf("open GPU %d", gpu.Ordinal))
	device, err := cuda.Open(gpu.Ordinal)
	if err != nil {
		return err
	}
	defer device.Close() // which frees the module and the memory too
	free, _, err := device.Memory()
	if err != nil {
		return err
	}
	gpu.FreeMemory = &free

	p.begin(fmt.Sprintf("compile a kernel for GPU %d", gpu.Ordinal))
	image, err := device.Link(probePTX)
	if err != nil {
		return err
	}
	module, err := device.Load(image)
	if err != nil {
		return err
	}
	p.begin(fmt.Sprintf("run a kernel on GPU %d", gpu.Ordinal))
	return runProbeKernel(device, module)
}

func runProbeKernel(device driver.Context, module driver.Module) error {
	out, err := device.Alloc(1)
	if err != nil {
		return err
	}
	result := []byte{0}
	if err := device.Upload(out, result); err != nil {
		return err
	}
	one := [3]int64{1, 1, 1}
	if _, err := module.Run(driver.Launch{Kernel: "probe", Grid: one, Block: one, Args: []uint64{uint64(out)}}); err != nil {
		return err
	}
	if err := device.Download(result, out); err != nil {
		return err
	}
	if result[0] != probeMark {
		return errors.New("the kernel ran, but its result was wrong")
	}
	return nil
}

func describeGPU(d driver.Device) model.GPU {
	mode := model.ExclusiveMode // to a process or, on old drivers, to a thread
	switch d.ComputeMode {
	case driver.DefaultMode:
		mode = model.DefaultMode
	case driver.Prohibited:
		mode = model.ProhibitedMode
	}
	return model.GPU{
		Ordinal: d.Ordinal, Name: d.Name, Capability: fmt.Sprintf("%d.%d", d.Major, d.Minor),
		Multiprocessors: d.Multiprocessors, TotalMemory: d.TotalMemory,
		MaxThreads: d.MaxThreadsPerBlock, MaxBlock: d.MaxBlock, MaxGrid: d.MaxGrid,
		SharedMemory: d.SharedPerBlock, ConstantMemory: d.ConstantMemory,
		ComputeMode: mode, Watchdog: d.Watchdog,
	}
}

func driverFailure(err error) *model.DriverFailure {
	if err == nil {
		return nil
	}
	return &model.DriverFailure{Code: driver.Code(err), Message: err.Error()}
}
