package main

import (
	"encoding/json"
	"os"
)

// promptThroughACP is the least that a chat client must be. It reads and saves files for the
// agent, as Zed does, and allows every edit.
func (b *bench) promptThroughACP(p *place, prompts ...string) (server *process, answer string, peak float64) {
	server = p.command(b.product, "acp")
	input := must(server.StdinPipe())
	to, from := json.NewEncoder(input), json.NewDecoder(must(server.StdoutPipe()))
	server.start()
	ask := func(method string, params object) json.RawMessage {
		check(to.Encode(object{"jsonrpc": "2.0", "id": method, "method": method, "params": params}))
		for {
			var m struct {
				ID, Result, Error json.RawMessage
				Method            string
				Params            struct {
					Path, Content string
					Update        struct {
						SessionUpdate string
						Content       json.RawMessage
					}
				}
			}
			check(from.Decode(&m))
			result := object{}
			switch m.Method {
			case "":
				require(m.Error == nil, "%s failed: %s", method, m.Error)
				return m.Result
			case "session/update":
				if m.Params.Update.SessionUpdate == "agent_message_chunk" {
					answer += decode[struct{ Text string }](m.Params.Update.Content).Text
				}
				continue
			case "session/request_permission":
				result["outcome"] = object{"outcome": "selected", "optionId": "0"}
			case "fs/read_text_file":
				text, _ := os.ReadFile(m.Params.Path) // a new file has none
				result["content"] = string(text)
			case "fs/write_text_file":
				check(os.WriteFile(m.Params.Path, []byte(m.Params.Content), 0o644))
			}
			check(to.Encode(object{"jsonrpc": "2.0", "id": m.ID, "result": result}))
		}
	}
	ask("initialize", object{"protocolVersion": 1, "clientCapabilities": object{"fs": object{"readTextFile": true, "writeTextFile": true}}})
	session := decode[struct{ SessionID string }](ask("session/new", object{"cwd": server.Dir, "mcpServers": []object{}}))
	for _, prompt := range prompts {
		ask("session/prompt", object{"sessionId": session.SessionID, "prompt": []object{{"type": "text", "text": prompt}}})
	}
	peak = server.peak()
	input.Close()
	peak = max(peak, server.finalPeak())
	server.wait()
	return server, answer, peak
}
