package doctor

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// Cache is the state of the folder where the driver keeps compiled kernels.
// Sizes are in bytes.
type Cache struct {
	Path      string `json:"path"`     // empty if there is no home directory
	Moved     bool   `json:"moved"`    // by CUDA_CACHE_PATH
	Disabled  bool   `json:"disabled"` // by CUDA_CACHE_DISABLE
	Exists    bool   `json:"exists"`
	Size      int64  `json:"size"`
	Owner     string `json:"owner,omitempty"`
	Writable  bool   `json:"writable"`             // or can be created
	Obstacle  string `json:"unwritable,omitempty"` // the first path that is not
	FreeSpace *int64 `json:"free_space"`           // nil if it is not known
}

// maxCacheEntries bounds the walk, since CUDA_CACHE_PATH may name any folder.
const maxCacheEntries = 100_000

func inspectCache() Cache {
	cache := Cache{Path: os.Getenv("CUDA_CACHE_PATH"), Disabled: os.Getenv("CUDA_CACHE_DISABLE") == "1"}
	if cache.Moved = cache.Path != ""; !cache.Moved {
		cache.Path = defaultCachePath()
	}
	if cache.Path == "" {
		return cache
	}
	nearest, info := nearestExisting(filepath.Clean(cache.Path))
	cache.FreeSpace = freeSpace(nearest)
	if info == nil || !info.IsDir() || !writable(nearest, true) {
		cache.Obstacle = nearest
	}
	if cache.Exists = info != nil && nearest == filepath.Clean(cache.Path); cache.Exists {
		cache.Owner = owner(nearest, info)
		cache.walk()
	}
	cache.Writable = cache.Obstacle == ""
	return cache
}

func defaultCachePath() string {
	base, below := os.Getenv("HOME"), ".nv"
	if runtime.GOOS == "windows" {
		base, below = os.Getenv("APPDATA"), "NVIDIA"
	}
	if base == "" {
		return ""
	}
	return filepath.Join(base, below, "ComputeCache")
}

// nearestExisting returns path, or the closest of its parents that exists.
// The info is nil for a link that leads nowhere.
func nearestExisting(path string) (string, fs.FileInfo) {
	for {
		if _, err := os.Lstat(path); err == nil || filepath.Dir(path) == path {
			info, _ := os.Stat(path)
			return path, info
		}
		path = filepath.Dir(path)
	}
}

// walk adds up the cache's size, and looks for parts that another user left,
// as one run under sudo does.
func (c *Cache) walk() {
	entries := 0
	_ = fs.WalkDir(os.DirFS(c.Path), ".", func(name string, entry fs.DirEntry, err error) error {
		if entries++; entries > maxCacheEntries {
			return fs.SkipAll
		}
		if err != nil {
			return nil // its parent, or itself, has been found unwritable
		}
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			c.Size += info.Size()
		}
		// A moved cache may share its folder, so only the index is surely the driver's.
		mustWrite := name == "index" || !c.Moved && entry.IsDir()
		if path := filepath.Join(c.Path, name); c.Obstacle == "" && mustWrite && !writable(path, entry.IsDir()) {
			c.Obstacle = path
		}
		return nil
	})
}
