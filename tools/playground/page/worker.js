// Runs the engine beside the page. It says when it is ready, and then answers each message.

loadEngine().then(
  (module) => {
    onmessage = ({ data }) => {
      const question = module.stringToNewUTF8(JSON.stringify(data));
      const answer = module.UTF8ToString(module._ask(question));
      module._free(question);
      postMessage(JSON.parse(answer));
    };
    postMessage("ready");
  },
  (error) => reportError(error),
);
