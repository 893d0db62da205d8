"""The default recipe: a memory of catches, boosted trees and recent catches, reweighed every day."""
