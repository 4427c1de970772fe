// The style sheet of every page. It is inline, so a page is one request.
export const STYLE: string = `
:root{color-scheme:light dark;--page:#f4f5f7;--card:#fff;--text:#1b1f27;--muted:#565e6c;--line:#d9dde3;--edge:#7c8492;
--accent:#1d56c9;--on-accent:#fff;--danger:#b3261e;--tint:#eef3fd;--danger-tint:#fdf0ef}
@media(prefers-color-scheme:dark){:root{--page:#12151a;--card:#1b1f27;--text:#e8eaee;--muted:#a5adba;--line:#333a46;
--edge:#7c8492;--accent:#8fb4ff;--on-accent:#0e1626;--danger:#ffa198;--tint:#202a3d;--danger-tint:#372222}}
*{box-sizing:border-box}
body{margin:0 auto;max-width:46rem;padding:0 1rem 3rem;background:var(--page);color:var(--text);
font:1rem/1.55 system-ui,sans-serif;overflow-wrap:anywhere}
body>header{display:flex;flex-wrap:wrap;justify-content:space-between;gap:.25rem 1.5rem;padding:1.5rem .25rem 1rem}
body>header p{margin:0}
body>header bdi{margin-right:.5rem}
body>header a{white-space:nowrap}
main{padding:clamp(1.1rem,5vw,2.25rem);background:var(--card);border:1px solid var(--line);border-radius:.75rem}
main>:last-child{margin-bottom:0}
h1{margin:0 0 1rem;font-size:1.6rem;line-height:1.25}
h2{margin:2rem 0 .5rem;padding-top:1.5rem;border-top:1px solid var(--line);font-size:1.2rem;line-height:1.3}
h3{margin:1.5rem 0 .25rem;font-size:1rem}
p,ul,ol,dl,pre,table,details{margin:.75rem 0}
ul,ol{padding-left:1.4rem}
a{color:var(--accent);text-underline-offset:.15em}
:focus-visible{outline:3px solid var(--accent);outline-offset:2px}
code,pre{font:.9em/1.5 ui-monospace,monospace;background:var(--page);border-radius:.35rem}
code{padding:.1em .35em}
pre{padding:.75rem 1rem;border:1px solid var(--line);white-space:pre-wrap}
pre code{padding:0;font:inherit}
dt,.muted,small{color:var(--muted)}
dt{font-size:.9rem}
dd{margin:0 0 .6rem}
table{width:100%;border-collapse:collapse}
th,td{padding:.6rem .75rem .6rem 0;border-bottom:1px solid var(--line);text-align:left}
th{overflow-wrap:normal}
thead th{color:var(--muted);font-size:.9rem}
td form,td .actions{margin:0}
summary{padding:.35rem 0;font-weight:600;cursor:pointer}
form{margin:1rem 0 0}
label{display:block;margin:.75rem 0 .3rem;font-weight:600}
input,textarea,select{width:100%;padding:.6rem .75rem;border:1px solid var(--edge);border-radius:.45rem;
background:var(--card);color:inherit;font:inherit}
input[type=checkbox],input[type=radio]{width:auto}
button,a.button{display:inline-block;min-height:2.75rem;padding:.55rem 1.25rem;border:1px solid var(--accent);
border-radius:.45rem;background:var(--accent);color:var(--on-accent);font:inherit;font-weight:600;text-decoration:none;
cursor:pointer}
td button{overflow-wrap:normal}
button:hover,a.button:hover{filter:brightness(.92)}
:is(button,a.button):is(.secondary,.danger){border-color:var(--edge);background:var(--card);color:var(--text)}
:is(button,a.button):is(.danger){color:var(--danger)}
input:not([type=hidden])+button{margin-top:.75rem}
.actions{display:flex;flex-wrap:wrap;align-items:center;gap:.75rem;margin-top:1rem}
.actions form{margin:0}
.cards{padding:0;list-style:none}
.cards>li{margin:.75rem 0;padding:1rem;border:1px solid var(--line);border-radius:.5rem}
.cards h3{display:flex;flex-wrap:wrap;justify-content:space-between;gap:0 1rem;margin:0}
.cards :is(p,details){margin:.25rem 0 0}
.cards .actions:empty{display:none}
time{white-space:nowrap}
.notice,.error{padding:.7rem 1rem;border-left:4px solid var(--accent);border-radius:.35rem;background:var(--tint)}
.error{border-color:var(--danger);background:var(--danger-tint)}
.visually-hidden{position:absolute;width:1px;height:1px;overflow:hidden;clip-path:inset(50%);white-space:nowrap}
`.replaceAll('\n', '');
