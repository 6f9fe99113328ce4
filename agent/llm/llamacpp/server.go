// Package llamacpp runs llama.cpp's llama-server as a child on loopback. It
// knows nothing of wire formats or settings.
package llamacpp

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"patchpal-lsp/tools/shell/process"
)

const (
	pollInterval = 50 * time.Millisecond
	probeTimeout = 5 * time.Second
)

// ErrNotDownloaded is wrapped when a repository's model does not start from the cache.
var ErrNotDownloaded = errors.New("the model is not downloaded")

// A Config names a GGUF file or a Hugging Face repository.
type Config struct {
	File, Repository string
	Download         bool // without it the server stays off the network
	Window           int  // tokens
	Env              []string
}

// A Server is a running llama-server.
type Server struct {
	URL    string
	Key    string // keeps out other users of the machine, and web pages
	Window int    // less than was asked for, if the model was trained on less

	config Config
	port   string

	mu     sync.Mutex
	group  *process.Group // nil while no process runs
	closed bool
}

// Start returns when the model is loaded. ctx limits only that wait.
func Start(ctx context.Context, config Config) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Server{URL: "http://" + listener.Addr().String(), Key: rand.Text(), config: config}
	_, s.port, _ = net.SplitHostPort(listener.Addr().String())
	listener.Close()
	if s.Window, err = s.launch(ctx); err != nil {
		return nil, err
	}
	s.config.Download = false
	return s, nil
}

// RestartIfExited starts the server again if it has died, for example for lack of memory.
func (s *Server) RestartIfExited(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return errors.New("llama-server has been stopped")
	}
	if s.group != nil {
		select {
		case <-s.group.Exited:
			s.stop()
		default:
			return nil
		}
	}
	_, err := s.launch(ctx)
	return err
}

// Close ends the server and waits for it.
func (s *Server) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.stop()
}

func (s *Server) stop() {
	if s.group != nil {
		s.group.End()
		s.group = nil
	}
}

func (s *Server) arguments() []string {
	// One slot has the whole window, and keeps one conversation's cache.
	arguments := []string{"--host", "127.0.0.1", "--port", s.port, "--jinja", "--parallel", "1", "--ctx-size", strconv.Itoa(s.config.Window)}
	switch {
	case s.config.File != "":
		return append(arguments, "--model", s.config.File)
	case !s.config.Download:
		arguments = append(arguments, "--offline")
	}
	return append(arguments, "--hf-repo", s.config.Repository)
}

func (s *Server) launch(ctx context.Context) (window int, err error) {
	cmd := exec.Command("llama-server", s.arguments()...)
	cmd.Env = append(slices.Clone(s.config.Env), "LLAMA_API_KEY="+s.Key)
	output := &tail{}
	if s.group, err = process.Start(cmd, output); errors.Is(err, exec.ErrNotFound) {
		return 0, errors.New("a local model needs llama-server on PATH: install llama.cpp " +
			"(`brew install llama.cpp`, `winget install llama.cpp`, or `conda install -c conda-forge llama.cpp`)")
	} else if err != nil {
		return 0, err
	}
	for {
		if window, ready := s.probe(ctx); ready {
			return window, nil
		}
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			s.stop()
			return 0, ctx.Err()
		case <-s.group.Exited:
			exit := fmt.Errorf("exit status %d", s.group.ExitCode())
			s.stop()
			if s.config.Repository != "" && !s.config.Download {
				exit = fmt.Errorf("%w, or does not load: %w", ErrNotDownloaded, exit)
			}
			return 0, fmt.Errorf("llama-server stopped (%w): %s", exit, output.reason())
		}
	}
}

// probe asks for the window, which the server tells once the model is loaded.
func (s *Server) probe(ctx context.Context) (window int, ready bool) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.URL+"/props", nil)
	if err != nil {
		return 0, false
	}
	request.Close = true
	request.Header.Set("Authorization", "Bearer "+s.Key)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, false
	}
	defer response.Body.Close()
	props, _ := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	if window = int(gjson.GetBytes(props, "default_generation_settings.n_ctx").Int()); window <= 0 {
		window = s.config.Window
	}
	return window, response.StatusCode == http.StatusOK
}
