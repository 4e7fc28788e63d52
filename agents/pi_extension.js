// memtui for pi. `memtui setup pi` writes this file; edits to it are lost at the next set-up.
// It holds no rules: every question goes to the memtui command.
import { spawn } from "node:child_process";

const [PROGRAM, ...LEADING] = ["memtui"]; // pinned by set-up
const TIMEOUT_MS = 5000;
const GLYPHS = { healthy: "●", degraded: "◐", offline: "○" };

// Resolves to what the command printed, or to why it could not run. It never rejects.
function memtui(args, input, cwd) {
  return new Promise((resolve) => {
    try {
      const child = spawn(PROGRAM, [...LEADING, ...args], { cwd });
      const timer = setTimeout(() => {
        child.kill("SIGKILL");
        // A child of the child may still hold the pipes.
        for (const stream of child.stdio) stream.destroy();
      }, TIMEOUT_MS);
      const printed = { stdout: "", stderr: "" };
      for (const stream of ["stdout", "stderr"]) {
        child[stream].setEncoding("utf8").on("data", (text) => (printed[stream] += text));
      }
      child.on("error", (error) => resolve({ stdout: "", stderr: error.message }));
      child.on("close", (code) => {
        clearTimeout(timer);
        resolve({ ...printed, ok: code === 0 });
      });
      child.stdin.on("error", () => {}).end(input);
    } catch (error) {
      resolve({ stdout: "", stderr: String(error) });
    }
  });
}

async function hook(ctx, name, fields) {
  const event = { hook_event_name: name, session_id: ctx.sessionManager.getSessionId(), cwd: ctx.cwd };
  const { stdout } = await memtui(["hook", "pi"], JSON.stringify({ ...event, ...fields }), ctx.cwd);
  let reply = { state: "offline", status: "offline" };
  try {
    reply = JSON.parse(stdout) ?? reply;
  } catch {
    // memtui is missing or broken, and pi carries on without it.
  }
  if (ctx.hasUI && reply.state) ctx.ui.setStatus("memtui", `${GLYPHS[reply.state]} memtui ${reply.status}`);
  return reply;
}

function lastAnswer(messages) {
  const content = messages.findLast((message) => message.role === "assistant")?.content ?? [];
  return content.filter((part) => part.type === "text").map((part) => part.text).join("\n");
}

function show(ctx, { stdout, stderr, ok }) {
  const text = (ok ? stdout.trim() || stderr : `memtui is offline.\n${stderr || stdout}`).trim();
  if (ctx.hasUI) ctx.ui.notify(text, ok ? "info" : "warning");
  else console.log(text);
}

export default function (pi) {
  let instructions = "";

  pi.registerMcpServer("memtui", {
    command: PROGRAM,
    args: [...LEADING, "mcp", "--agent", "pi"],
    exposure: "direct",
  });

  pi.on("session_start", async (event, ctx) => {
    // pi also says "startup" when it continues a session, which still holds its recall.
    const holdsRecall = ctx.sessionManager.getBranch().some((entry) => entry.customType === "memtui");
    await hook(ctx, "SessionStart", { source: holdsRecall ? "resume" : event.reason });
  });
  for (const name of ["session_compact", "session_tree"]) {
    pi.on(name, async (_event, ctx) => void (await hook(ctx, "SessionStart", { source: "compact" })));
  }

  pi.on("before_agent_start", async (event, ctx) => {
    const reply = await hook(ctx, "UserPromptSubmit", { prompt: event.prompt ?? "" });
    const { context, refs, display } = reply;
    // Kept through a failed hook, since a changed system prompt misses the provider's cache.
    instructions = reply.instructions ?? instructions;
    if (instructions) event.systemPromptOptions.sections.memtui = instructions;
    if (!context) return undefined;
    if (display === "summary" && refs.length && ctx.hasUI) {
      ctx.ui.notify(`memtui recalled ${refs.join(", ")}`, "info");
    }
    // A message stays in the history, so the provider's cache holds and nothing is sent twice.
    return { message: { customType: "memtui", content: context, display: display === "full" } };
  });

  pi.on("agent_end", async (event, ctx) => {
    await hook(ctx, "Stop", { last_assistant_message: lastAnswer(event.messages) });
  });

  pi.registerCommand("memory-status", {
    description: "Show memtui's health and how many proposals wait",
    handler: async (_args, ctx) => show(ctx, await memtui(["status"], "", ctx.cwd)),
  });
  pi.registerCommand("memory-recall", {
    description: "Show what memtui recalls for a prompt, or at the start",
    handler: async (args, ctx) => {
      const words = args.trim() ? ["context", "--prompt", "-"] : ["context"];
      show(ctx, await memtui(words, args, ctx.cwd));
    },
  });
}
