//go:build tools

package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"time"
)

// A file is a package, or a member of one.
type file struct {
	name       string
	data       []byte
	executable bool
}

func (f file) mode() fs.FileMode {
	if f.executable {
		return 0o755
	}
	return 0o644
}

// epoch dates every member. A zip file can hold nothing before 1980, in any time zone.
var epoch = time.Date(1980, time.January, 2, 0, 0, 0, 0, time.UTC)

const noticesName = "THIRD_PARTY_LICENSES"

func (p *product) archive() (file, error) {
	stem := fmt.Sprintf("kcheck-%s-%s-%s", p.version, p.os, p.arch)
	members := []file{
		{name: stem + "/" + p.executable(), data: p.binary, executable: true},
		{name: stem + "/README.md", data: p.readme},
		{name: stem + "/" + noticesName, data: p.notices},
	}
	if p.os == "windows" {
		return packZip(stem+".zip", members)
	}
	return packTar(stem+".tar.gz", members)
}

func packZip(name string, members []file) (file, error) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, member := range members {
		header := &zip.FileHeader{Name: member.name, Method: zip.Deflate, Modified: epoch}
		header.SetMode(member.mode())
		w, err := archive.CreateHeader(header)
		if err != nil {
			return file{}, err
		}
		if _, err := w.Write(member.data); err != nil {
			return file{}, err
		}
	}
	err := archive.Close()
	return file{name: name, data: packed.Bytes()}, err
}

func packTar(name string, members []file) (file, error) {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressor)
	for _, member := range members {
		header := &tar.Header{Name: member.name, Size: int64(len(member.data)), Mode: int64(member.mode()), ModTime: epoch}
		if err := archive.WriteHeader(header); err != nil {
			return file{}, err
		}
		if _, err := archive.Write(member.data); err != nil {
			return file{}, err
		}
	}
	err := errors.Join(archive.Close(), compressor.Close())
	return file{name: name, data: packed.Bytes()}, err
}
