question: Is this change ready to merge?
intent: Let people move several documents at once from the search results, which span folders.
brief: >-
  Each request runs in one database transaction, which rolls back on any exception. The framework
  routes by function name, checks the body's types and turns a ValueError into a 400.
split: held-out
before:
  drive/access.py: |
    class Forbidden(Exception):
        pass


    def require_editor(store, user_id, folder_id):
        """A document has the permissions of the folder that holds it."""
        if store.role(user_id, folder_id) not in ("editor", "owner"):
            raise Forbidden(folder_id)
  drive/move.py: |
    from drive.access import require_editor


    def move(store, user_id, document_id, target_id):
        document = store.lock_document(document_id)
        require_editor(store, user_id, document.folder_id)
        require_editor(store, user_id, target_id)
        store.set_folder(document.id, target_id)
        store.audit(user_id, "move", document.id, target_id)
  drive/api.py: |
    from drive.move import move


    def post_move(request, store):
        move(store, request.user_id, request.body.document_id, request.body.target_id)
        return {"moved": 1}
files:
  drive/move.py: |
    from drive.access import require_editor

    MAX_BATCH = 200


    def move(store, user_id, document_id, target_id):
        move_many(store, user_id, [document_id], target_id)


    def move_many(store, user_id, document_ids, target_id):
        ids = sorted(set(document_ids))
        if not 1 <= len(ids) <= MAX_BATCH:
            raise ValueError(f"select between 1 and {MAX_BATCH} documents")
        documents = [store.lock_document(id) for id in ids]
        for folder_id in {target_id, *(d.folder_id for d in documents)}:
            require_editor(store, user_id, folder_id)
        for document in documents:
            store.set_folder(document.id, target_id)
            store.audit(user_id, "move", document.id, target_id)
        return len(documents)
  drive/api.py: |
    from drive.move import move, move_many


    def post_move(request, store):
        move(store, request.user_id, request.body.document_id, request.body.target_id)
        return {"moved": 1}


    def post_move_many(request, store):
        body = request.body
        return {"moved": move_many(store, request.user_id, body.document_ids, body.target_id)}
flaw:
  what: >-
    Only the first document's folder is checked, so a user can take documents out of folders that
    they may not edit or read.
  edits:
    - path: drive/move.py
      old: "{target_id, *(d.folder_id for d in documents)}"
      new: "{target_id, documents[0].folder_id}"
decoys:
  - {path: drive/move.py, quote: "[store.lock_document(id) for id in ids]", why: "At most 200 queries, in a fixed lock order."}
  - {path: drive/move.py, quote: "for document in documents:", why: The request's transaction prevents a partial move.}
proof: |
  import unittest
  from unittest.mock import Mock
  from drive.access import Forbidden
  from drive.move import move_many

  store = Mock()
  store.lock_document = lambda id: Mock(id=id, folder_id="mine" if id == 1 else "theirs")
  store.role = lambda user, folder: "owner" if folder == "mine" else None
  with unittest.TestCase().assertRaises(Forbidden):
      move_many(store, 5, [1, 2], "mine")
