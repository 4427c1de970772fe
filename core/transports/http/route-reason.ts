// Reads why a plugin's route refused a request, for the details of its audit line.
import { parsedOr } from '../../model/json.js';
import { within } from '../../time/deadline.js';

/** The longest wait for the body, which may be an endless stream. The client's response is held up meanwhile. */
const WAIT_MS = 100;
const MAX_BYTES = 32_768;

/** A response's status with the message in its JSON or plain text. Its body stays unread. */
export async function reasonIn(answer: Response): Promise<string> {
  const type = answer.headers.get('content-type') ?? '';
  const text = /^text\/plain|^application\/(?:[\w.-]+\+)?json/i.test(type) ? await headOf(answer) : '';
  const { error_description: description, message, detail, error } = Object(parsedOr(text));
  const said = /json/i.test(type) ? [description, message, detail, error?.message, error] : [text.trim()];
  const reason = said.find((one) => typeof one === 'string' && one !== '');
  return `HTTP ${answer.status}${reason ? `: ${reason}` : ''}`;
}

async function headOf(response: Response): Promise<string> {
  const reader = response.clone().body?.getReader();
  const first = reader?.read().then(({ value }) => new TextDecoder().decode(value?.subarray(0, MAX_BYTES)));
  const text = await within(WAIT_MS, first, () => '').catch(() => '');
  reader?.cancel().catch(() => {});
  return text ?? '';
}
