// What the model searches for when it needs each tool: everyday words first, then ever closer to an API's own.
export const QUERIES = {
  user_get_current: ['who am I', 'my account', 'get current user'],
  user_current_list_repos: [
    'my repositories',
    'list repos that I own',
    'list repos of the authenticated user',
  ],
  repo_get_latest_release: ['newest release', 'get latest release'],
  repo_get_raw_file: ['read a file', 'download file contents', 'get raw file'],
  repo_get_contents: ['read a file', 'get file contents and sha', 'get repository contents'],
  repo_update_file: ['change a file and commit it', 'update file'],
  repo_get_all_commits: ['recent commits', 'commit history of a repository', 'list commits'],
  repo_list_pull_requests: ['open pull requests', 'list pull requests'],
  repo_create_pull_request: ['open a pull request', 'create pull request'],
  repo_get_combined_status_by_ref: ['did the checks pass', 'CI status of a commit', 'combined commit status'],
  repo_add_collaborator: ['give someone access to a repository', 'add collaborator'],
  issue_list_issues: ['open issues in a repository', 'list issues', "list a repository's issues"],
  issue_edit_issue: ['close an issue', 'change the state of an issue', 'edit issue'],
  issue_create_issue: ['report a bug', 'new issue', 'create issue'],
  issue_create_comment: ['comment on an issue', 'add a comment to an issue', 'create issue comment'],
  issue_get_comments: ['read the comments on an issue', 'list issue comments'],
  issue_list_labels: ['labels of a repository', 'list repository labels'],
};
