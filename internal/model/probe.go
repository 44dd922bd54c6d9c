package model

// A Probe is what came of trying this machine's CUDA driver.
type Probe struct {
	Loaded  bool // the driver's library was found
	Version int  // the newest CUDA release that it supports, such as 12090
	Failure *DriverFailure
	GPUs    []ProbedGPU
	// Step is what the probe was about to do, such as "start the driver". It
	// is empty once the probe has finished.
	Step string
}

// A ProbedGPU is a device, and the outcome of running a tiny kernel on it.
type ProbedGPU struct {
	GPU
	Passed  bool // neither this nor Failure is set until the trial has ended
	Failure *DriverFailure
}

// A GPU describes a device. Sizes are in bytes.
type GPU struct {
	Ordinal         int      `json:"index"`
	Name            string   `json:"name"`
	Capability      string   `json:"compute_capability"`
	Multiprocessors int      `json:"multiprocessors"`
	TotalMemory     int64    `json:"total_memory"`
	FreeMemory      *int64   `json:"free_memory"` // nil if no context could be made
	MaxThreads      int64    `json:"max_threads_per_block"`
	MaxBlock        [3]int64 `json:"max_block"`
	MaxGrid         [3]int64 `json:"max_grid"`
	SharedMemory    int64    `json:"shared_memory_per_block"`
	ConstantMemory  int64    `json:"constant_memory"`
	ComputeMode     string   `json:"compute_mode"`
	Watchdog        bool     `json:"watchdog"`
}

// The compute modes of a [GPU].
const (
	DefaultMode    = "default"
	ExclusiveMode  = "exclusive"
	ProhibitedMode = "prohibited"
)

// A DriverFailure is a step of a probe that went wrong.
type DriverFailure struct {
	Code    int    `json:"code,omitempty"` // the CUDA error, if the driver gave one
	Message string `json:"message"`
}
